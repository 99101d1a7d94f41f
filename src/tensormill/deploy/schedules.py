"""Recurring runs."""

from typing import Any

from tensormill.deploy.kfp_server import Launch, Session
from tensormill.errors import UsageError


def kfp_cron(expression: str) -> str:
    """KFP's first field is the second. It takes five fields too, but would run `0 3 * * *` every hour."""
    fields = expression.split()
    if len(fields) == 5:
        return " ".join(["0", *fields])
    if len(fields) == 6 or expression.strip().startswith("@"):
        return " ".join(fields)
    raise UsageError(
        f"--cron: {expression!r} is not a schedule. Give minute, hour, day, month and weekday in quotes, "
        "as in '0 3 * * *'."
    )


def ensure(session: Session, launch: Launch, cron: str) -> tuple[str, str]:
    """Leave exactly one recurring run of this name. Returns its id, and a word for what was done.

    KFP cannot change a recurring run, so another takes its place. That one is made first, so that the old one stays
    if the server refuses it.
    """
    existing = session.schedules(launch.name)
    same = [schedule for schedule in existing if _is_same(schedule, launch, cron)]
    if same:
        kept, done = same[0].recurring_run_id, "Kept"
    else:
        kept, done = session.schedule(launch, cron), "Updated" if existing else "Created"
    for schedule in existing:
        if schedule.recurring_run_id != kept:
            session.unschedule(schedule.recurring_run_id)
    return kept, done


def _is_same(schedule: Any, launch: Launch, cron: str) -> bool:
    return bool(schedule.status == "ENABLED" and schedule.description == launch.description(cron))
