"""The commands that run, compile and submit pipelines."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tensormill.cli.help import Command, PipelineCommand
from tensormill.errors import UsageError

if TYPE_CHECKING:
    from tensormill.deploy import Cluster

_NAMES = "preprocess, prepare_latents and the like, speech_units, or a step's pipeline, such as statistics."

Pipeline = Annotated[str, typer.Argument(metavar="PIPELINE", help=_NAMES)]
Param = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="A parameter. Repeat it for more.")
]
Params = Annotated[str | None, typer.Option("--params", metavar="FILE", help="Parameters in a YAML or JSON file.")]
Image = Annotated[str | None, typer.Option(metavar="REF", help="The CPU image. By default, what `make image` builds.")]
GpuImage = Annotated[
    str | None, typer.Option(metavar="REF", help="The CUDA image, for tasks on a GPU and for encoders.")
]
Pvc = Annotated[str | None, typer.Option(metavar="NAME[:/data]", help="A ReadWriteMany claim to mount in every pod.")]
ClusterFile = Annotated[
    str | None,
    typer.Option("--cluster", metavar="FILE", help="Secrets, node selectors, tolerations, resources and more."),
]


def register(app: typer.Typer) -> None:
    for name, function in (("run", run), ("compile", compile_), ("submit", submit)):
        app.command(name, cls=PipelineCommand)(function)
    app.command("demo", cls=Command)(demo)


def _cluster(file: str | None, image: str | None, gpu_image: str | None, pvc: str | None = None) -> "Cluster":
    from tensormill.deploy import Cluster

    return Cluster.load(file, image=image, gpu_image=gpu_image, pvc=pvc)


def run(
    pipeline: Pipeline,
    param: Param = None,
    params: Params = None,
    runner: Annotated[str, typer.Option(metavar="subprocess|docker", help="Where each task runs.")] = "subprocess",
    image: Image = None,
    gpu_image: GpuImage = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="FILE", help="A cluster file. Only its images, env and secret_env apply here.")
    ] = None,
) -> None:
    """Run a pipeline on this machine, with no cluster."""
    from tensormill.deploy import parameters
    from tensormill.deploy.local.run import run_here

    if runner == "subprocess" and (image or gpu_image):
        raise UsageError("--image and --gpu-image apply only with --runner docker.")
    given = parameters.gather(param or [], params)
    print("\n".join(run_here(pipeline, given, runner, _cluster(cluster, image, gpu_image))))


def compile_(
    pipeline: Annotated[
        str,
        typer.Argument(metavar="PIPELINE_OR_COMPONENT", help=f"{_NAMES} Or NAME-component, merge or mixing."),
    ],
    out: Annotated[str, typer.Option(metavar="FILE", help="The YAML file to write.")],
    target: Annotated[
        str, typer.Option(metavar="kfp|argo", help="Kubeflow Pipelines, or plain Argo Workflows.")
    ] = "kfp",
    image: Image = None,
    gpu_image: GpuImage = None,
    pvc: Pvc = None,
    cluster: ClusterFile = None,
) -> None:
    """Write a pipeline's YAML for your cluster."""
    from tensormill.deploy import compile_pipeline, kfp_target

    particulars = _cluster(cluster, image, gpu_image, pvc)
    print(f"Wrote {compile_pipeline(pipeline, out, cluster=particulars, target=target)}")  # type: ignore[arg-type]
    if target == "kfp":
        if note := kfp_target.driver_note(particulars):
            print(f"note: {note}", file=sys.stderr)
        if account := particulars.service_account:
            print(f"note: A pipeline cannot name its service account. Enter {account} for each run.", file=sys.stderr)


def submit(
    pipeline: Annotated[str, typer.Argument(metavar="PIPELINE_OR_YAML", help=f"{_NAMES} Or a compiled YAML file.")],
    host: Annotated[str, typer.Option(metavar="URL", help="The Kubeflow Pipelines server.")],
    param: Param = None,
    params: Params = None,
    experiment: Annotated[str, typer.Option(metavar="NAME", help="It is created if it is missing.")] = "tensormill",
    namespace: Annotated[str | None, typer.Option(metavar="NAME", help="Your profile, on a multi-user server.")] = None,
    token_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="A bearer token. Or set TENSORMILL_TOKEN.")
    ] = None,
    ca_cert: Annotated[
        str | None, typer.Option(metavar="FILE", help="The CA that signed the server's certificate.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the run, and exit by its outcome.")] = False,
    retries: Annotated[
        int, typer.Option(min=0, metavar="N", help="With --wait, retry a failed run this often. Finished tasks stay.")
    ] = 0,
    cron: Annotated[
        str | None, typer.Option(metavar="EXPR", help="Create or update a recurring run, such as '0 3 * * *'.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The run's name. It tells recurring runs apart.")
    ] = None,
    pipeline_root: Annotated[
        str | None, typer.Option(metavar="URI", help="Where artifacts go. By default, the server chooses.")
    ] = None,
    image: Image = None,
    gpu_image: GpuImage = None,
    pvc: Pvc = None,
    cluster: ClusterFile = None,
) -> None:
    """Start or schedule a run on a Kubeflow Pipelines server, and print its URL."""
    from tensormill.deploy import kfp_server, parameters
    from tensormill.deploy import submit as submitting

    server = kfp_server.Server(host, experiment, namespace, token_file, ca_cert)
    given = parameters.gather(param or [], params)
    request = submitting.Request(pipeline, given, name, pipeline_root, cron, wait, retries)
    submitting.submit(request, _cluster(cluster, image, gpu_image, pvc), server)


def demo(
    out: Annotated[str, typer.Option(metavar="DIR", help="Folder for the sample and the outputs.")] = "demo",
) -> None:
    """Run the whole preprocess pipeline on a small synthetic sample."""
    from tensormill import storage
    from tensormill.components.options import join_uris
    from tensormill.deploy import sample
    from tensormill.deploy.local.run import run_here

    root = storage.normalize(out)
    sample.write(f"{root}/input")
    print(f"The sample in {root}/input is synthetic: random numbers in real layouts.", file=sys.stderr)
    given = {f"{branch}_uri": f"{root}/input/{branch}" for branch in ("speech", "index")}
    given |= {"latents_uri": join_uris([f"{root}/input/latents/{name}" for name in ("plain", "flipped")])}
    given |= {"output_uri": f"{root}/output", "shards": "2", "workers": "2", "use_gpu": "false"}
    print("\n".join(run_here("preprocess", given)))
