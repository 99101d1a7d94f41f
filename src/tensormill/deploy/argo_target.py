"""The cluster's particulars that plain Argo takes in a way of its own.

KFP's format has no place for a read-only mount or for ephemeral storage. They enter the spec as `readOnly` and
`ephemeralStorage`, which only the translation to Argo reads.
"""

from tensormill.deploy import argo, particulars
from tensormill.deploy.cluster import CREDENTIALS_VARIABLE, Cluster
from tensormill.deploy.spec import Spec
from tensormill.formats.documents import Json


def workflow_template(cluster: Cluster, spec: Spec) -> Json:
    resources = particulars.apply(cluster, spec)
    for label, container in spec.containers():
        for volume in cluster.all_volumes:
            mount = particulars.claim_mount(volume.claim, volume.path)
            if volume.read_only:
                mount["readOnly"] = True
            particulars.add_to_pod(spec, label, "pvcMount", mount)
        if cluster.credentials_secret:
            particulars.add_to_pod(spec, label, "secretAsVolume", particulars.secret_mount(cluster.credentials_secret))
            path = f"{particulars.SECRET_FOLDER}/{cluster.credentials_key}"
            particulars.add_variable(container, CREDENTIALS_VARIABLE, path)
        if label in resources and resources[label].ephemeral_storage:
            container["resources"]["ephemeralStorage"] = resources[label].ephemeral_storage
    template = argo.workflow_template(spec, {cluster.image, cluster.gpu_image})
    if cluster.service_account:
        template["spec"]["serviceAccountName"] = cluster.service_account
    if cluster.priority_class:
        template["spec"]["podPriorityClassName"] = cluster.priority_class
    return template
