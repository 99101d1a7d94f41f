# Both images come from this recipe. FLAVOR picks the lock file: cuda12 and cuda13 add torch, whose wheels bring CUDA.
# BASE may be any Debian or Ubuntu image with Python 3.11 or later and its venv module.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ARG FLAVOR=cpu
RUN python3 -m venv /opt/tensormill
COPY requirements/${FLAVOR}.txt /source/requirements.txt
RUN /opt/tensormill/bin/pip install --quiet --no-cache-dir --no-deps --requirement /source/requirements.txt
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
COPY components /source/components
COPY pipelines /source/pipelines
RUN /opt/tensormill/bin/pip install --quiet --no-cache-dir --no-deps /source \
    && /opt/tensormill/bin/pip uninstall --quiet --yes pip \
    && TENSORMILL_KERNELS=/opt/tensormill/kernels NUMBA_CACHE_DIR=/opt/tensormill/kernels \
        /opt/tensormill/bin/python -m tensormill.deploy.warm \
    && chmod -R a+rX /opt/tensormill/kernels

FROM ${BASE}
# A component's command is a shell script, and a shell that is a container's first process ignores SIGTERM.
RUN apt-get update && apt-get install --yes --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/tensormill /opt/tensormill
# The NVIDIA paths are where GKE mounts the driver. Everything that is written goes under /tmp.
ENV PATH=/opt/tensormill/bin:/usr/local/nvidia/bin:${PATH} \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    TENSORMILL_KERNELS=/opt/tensormill/kernels \
    HOME=/tmp \
    USER=tensormill \
    PYTHONUNBUFFERED=1
USER 65532:65532
WORKDIR /tmp
ENTRYPOINT ["tini", "-g", "--"]
CMD ["tensormill", "--help"]
