"""The encoding step."""

from tensormill.engine.job import Types
from tensormill.engine.pods import MODEL
from tensormill.engine.step import Pass, Step
from tensormill.steps.encoding import merge, plan, work
from tensormill.steps.encoding.settings import EncodeSettings

STEP = Step(
    name="encoding",
    command="encode",
    description="Run a model over pictures, audio or text, and keep its features.",
    types=Types(EncodeSettings, plan.EncodePlan, plan.EncodeUnit),
    draft=plan.draft,
    size=MODEL,
    most_workers=work.most_workers,
    passes=(Pass(work.PASS, work.work, merge.merge),),
)
