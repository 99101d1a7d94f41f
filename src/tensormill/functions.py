"""The Python function of each command. A step is imported when its function is called."""

# `make generate` writes this file. To change it, edit the declarations, or the templates in codegen/.

import os
from collections.abc import Sequence
from typing import Any, Literal

from tensormill.steps import step_named

Location = str | os.PathLike[str]


def _call(step_name: str, /, workers: int | None, **options: Any) -> str:
    from tensormill.engine.runners import call

    return call(step_named(step_name), options, workers)


def stats(
    inputs: Location | Sequence[Location],
    out: Location,
    *,
    key: Sequence[str] | str | None = None,
    pattern: str | None = None,
    exclude: Sequence[str] | str = (),
    axis: int | None = None,
    flatten: bool = False,
    gaussian: Literal["logvar", "std"] | None = None,
    quantiles: Sequence[float] | str = (0.01, 0.5, 0.99),
    bins: int = 4096,
    legacy_bins: bool = False,
    on_bad: Literal["fail", "skip"] = "fail",
    export: Sequence[str] | str = (),
    name: Sequence[str] | str | None = None,
    unit_size: int = 2147483648,
    no_report: bool = False,
    split: Sequence[str] | str | None = None,
    layout: Literal["auto", "tensors", "classes", "fields"] = "auto",
    schema: Location | None = None,
    exclude_from: Location | None = None,
    horizon: int = 1,
    relative_to: str | None = None,
    relative_dims: str | None = None,
    mask: str | None = None,
    skip_rows: int = 0,
    row_norms: bool = False,
    transform: str | None = None,
    workers: int | None = None,
) -> str:
    """Compute exact per-dimension statistics, quantiles and histograms of tensor files.

    Returns the output's URI.

    Args:
        inputs: Tensor files, or folders that are searched for them.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        key: A field to read, or a glob of fields. Each key is one feature. By default, the main field.
        pattern: Glob that picks the files: by relative path if it has a slash, otherwise by name.
        exclude: Globs of files or folders to leave out.
        axis: The feature axis, such as 0 for [C, H, W]. By default, the field's channel axis.
        flatten: Put every value in one dimension, as for pitch.
        gaussian: The axis holds means, and then logvar or std. Adds the figures of sampled latents.
        quantiles: Quantiles to compute, comma-separated.
        bins: Histogram bins in each dimension.
        legacy_bins: Bin as the original script did. Quantiles stay exact.
        on_bad: At a bad file: fail, or skip it and list it.
        export: Other tools' files to write as well: q01-q99, openpi, lerobot or groot.
        name: The n-th name renames the n-th key, in exports and stats.json.
        unit_size: Input bytes in one unit of work, which is the most that a killed worker loses.
        no_report: Leave out the HTML report.
        split: Splits to measure, or '' for all. By default, train if there is one.
        layout: auto, tensors, classes or fields. It answers a question about what the folders mean.
        schema: A schema.json that says what the files mean. By default, it is inferred.
        exclude_from: Samples to leave out: a validation.json's errors, or a text file with a name on each
            line.
        horizon: From each frame, count the next N actions, as a policy's chunk.
        relative_to: Subtract this field, such as observation.state, at each chunk's first frame from its
            actions.
        relative_dims: The dimensions that are relative, such as 0-5,7-12. By default, all.
        mask: Leave out the rows where this field is zero, or none. By default, an attention_mask.
        skip_rows: Leave out each sequence's first N rows, not counting masked ones.
        row_norms: Add the mean, deviation and extremes of the rows' Euclidean norms.
        transform: Measure what this function makes of each sample, a dict of numpy arrays.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("statistics", **locals())


def merge(
    inputs: Location | Sequence[Location],
    out: Location,
    *,
    weights: Sequence[float] | str | None = None,
    quantiles: Sequence[float] | str | None = None,
    export: Sequence[str] | str = (),
    name: Sequence[str] | str | None = None,
    unit_size: int = 2097152,
    no_report: bool = False,
    workers: int | None = None,
) -> str:
    """Combine finished statistics without their data, optionally weighted as a training mixture is.

    Returns the output's URI.

    Args:
        inputs: Output folders of `stats` or `merge`.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        weights: Each input's share of the rows, such as 3,1. By default, every row counts the same.
        quantiles: Quantiles to compute, comma-separated. By default, all that the inputs list.
        export: Other tools' files to write as well: q01-q99, openpi, lerobot or groot.
        name: The n-th name renames the first input's n-th feature.
        unit_size: Bytes of each histogram in one unit of work.
        no_report: Leave out the HTML report.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("merge", **locals())


def drift(
    input: Location,
    out: Location,
    *,
    baseline: Location,
    max_distance: float = 0.2,
    unit_size: int = 2097152,
    no_report: bool = False,
    workers: int | None = None,
) -> str:
    """Compare each dimension's statistics with a baseline, and fail if the data has drifted.

    Returns the output's URI. If the check fails, the outputs are written and DataError is raised.

    Args:
        input: The statistics to check: an output folder of `stats` or `merge`, or its stats.json.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        baseline: The statistics to compare them with.
        max_distance: The Kolmogorov-Smirnov distance that a dimension may have, from 0 to below 1.
        unit_size: Bytes of each histogram in one unit of work.
        no_report: Leave out the HTML report.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("drift", **locals())


def pool(
    input: Location,
    out: Location,
    *,
    split: Sequence[str] | str = "train",
    key: Sequence[str] | str | None = None,
    axis: int | None = None,
    batched: bool = False,
    mask: str | None = None,
    labels: str | None = None,
    layout: Literal["auto", "tensors", "classes", "fields"] = "auto",
    schema: Location | None = None,
    pattern: str | None = None,
    exclude: Sequence[str] | str | None = None,
    exclude_from: Location | None = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    unit_size: int = 1073741824,
    no_report: bool = False,
    subsample_rate: float | None = None,
    remove_extra: bool = False,
    windows: Literal["auto", "uniform", "adaptive"] = "auto",
    cluster_dir: Location | None = None,
    reduce: Literal["mean", "max"] = "mean",
    whole: bool = False,
    workers: int | None = None,
) -> str:
    """Shorten sequences of features as fairseq's mean_pool.py does, or reduce each to one vector.

    Returns the output's URI.

    Args:
        input: Sequences of features: fairseq's layout, torchaudio's parts, a file for each sample, or a pack.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        split: Splits to pool, comma-separated, or all. A dataset without splits needs none.
        key: The field to read. By default, the main one.
        axis: The axis of the channels. By default, that is inferred.
        batched: Each file's first axis counts samples.
        mask: Leave out the rows where this field is zero, or none. By default, an attention_mask.
        labels: The labels that an output pack gets: a field, a folder, a table, `folders` or `none`.
        layout: What subfolders are: classes, the fields of one sample, or with `tensors` neither.
        schema: A schema.json that says what the input holds. By default, that is inferred.
        pattern: Glob that picks the files: by relative path if it has a slash, otherwise by name.
        exclude: Globs of files or folders to leave out.
        exclude_from: Samples to leave out: a validation.json's errors, or a text file with a name on each
            line.
        device: auto takes a GPU if there is one.
        unit_size: Input bytes in one unit of work, which is the most that a killed worker loses.
        no_report: Leave out the HTML report.
        subsample_rate: Share of the frames to keep. By default 0.5, or all with a cluster folder.
        remove_extra: Drop an utterance's last, partial window instead of padding it.
        windows: uniform, as fairseq does, or adaptive. auto is uniform only at the rates 1/k.
        cluster_dir: The output of kmeans, or a folder with SPLIT.src or .km. Each run of equal ids is merged
            first.
        reduce: How a window becomes one frame: mean or max.
        whole: Reduce each sample to one vector.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("pooling", **locals())


def shard(
    input: Location,
    out: Location,
    *,
    shards: int,
    shard_id: int | None = None,
    use_torch: bool = False,
    unit_size: int = 33554432,
    no_report: bool = False,
    workers: int | None = None,
) -> str:
    """Build the shards of a COIL index, and verify that they hold every posting once.

    Returns the output's URI.

    Args:
        input: Folder with COIL's split00, split01 and so on.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        shards: How many shards the index has.
        shard_id: Build only this shard, counted from 0. By default, all.
        use_torch: Write COIL's five .pt files, which its own retrievers need.
        unit_size: Bytes of postings gathered at a time. The unit of work is a shard.
        no_report: Leave out the HTML report.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("sharding", **locals())


def search(
    index: Location,
    out: Location,
    *,
    queries: Location,
    top: int,
    format: Literal["coil", "trec"] = "coil",
) -> str:
    """Rank an index's documents for each query, exactly. Ties go to the lower id.

    Returns the output's URI.

    Args:
        index: The output folder of `tensormill shard`.
        out: File for the ranking.
        queries: Folder with the encoded queries, in the layout of a split.
        top: Documents to list for each query.
        format: The ranking's layout.
    """
    return step_named("sharding").tool("search").call(dict(locals()))


def validate(
    inputs: Location | Sequence[Location],
    out: Location,
    *,
    layout: Literal["auto", "tensors", "classes", "fields", "fairseq", "coil"] = "auto",
    split: Sequence[str] | str | None = None,
    key: Sequence[str] | str | None = None,
    pattern: str | None = None,
    exclude: Sequence[str] | str | None = None,
    shape: Sequence[int] | str | None = None,
    schema: Location | None = None,
    batched: bool = False,
    strict: bool = False,
    unit_size: int = 268435456,
    no_report: bool = False,
    exclude_from: Location | None = None,
    max_bad_share: float = 0.0,
    workers: int | None = None,
) -> str:
    """Read every byte of a dataset, report all that is wrong, and fail if it has errors.

    Returns the output's URI. If the check fails, the outputs are written and DataError is raised.

    Args:
        inputs: The dataset's root, or several roots with the same layout.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        layout: auto, tensors, classes, fields, fairseq or coil.
        split: Splits to check. By default, all.
        key: Fields to check, by name or glob. By default, all.
        pattern: Glob that picks the files: by relative path if it has a slash, otherwise by name.
        exclude: Globs of files or folders to leave out.
        shape: The main array's shape, such as 8,32,32, with -1 for any length. By default, it is inferred.
        schema: A schema.json to enforce. Every departure from it is an error.
        batched: Each file's first axis counts samples.
        strict: Also check each stored dest_path, and fail on warnings.
        unit_size: Input bytes in one unit of work, which is the most that a killed worker loses.
        no_report: Leave out the HTML report.
        exclude_from: Samples to leave out: a validation.json's errors, or a text file with a name on each
            line.
        max_bad_share: Pass if at most this share of the samples is bad, such as 0.001. Later steps must leave
            them out.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("validation", **locals())


def pack(
    input: Location,
    out: Location,
    *,
    split: str = "train",
    key: Sequence[str] | str | None = None,
    labels: str | None = None,
    batched: bool = False,
    pattern: str | None = None,
    exclude: Sequence[str] | str | None = None,
    shape: Sequence[int] | str | None = None,
    unit_size: int = 1073741824,
    no_report: bool = False,
    schema: Location | None = None,
    layout: Literal["auto", "tensors", "classes", "fields"] = "auto",
    exclude_from: Location | None = None,
    workers: int | None = None,
) -> str:
    """Pack a dataset's samples into a few memory-mappable shards.

    Returns the output's URI.

    Args:
        input: A folder of tensor files, a root with SPLIT folders, one file, or a pack.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        split: The split or subfolder to pack. A folder without splits is packed whole.
        key: The fields to pack, by name or glob. By default all, or in class folders vae_output or the only
            array.
        labels: A field, a folder with a file for each sample, a table of paths and labels, `folders` or
            `none`. By default, a dataset.json beside the files, or the class folders.
        batched: Each file's first axis counts samples.
        pattern: Glob that picks the files: by relative path if it has a slash, otherwise by name.
        exclude: Globs of files or folders to leave out.
        shape: The shape that the main field must have, such as 4,-1,-1, with -1 for any length. By default
            any, or in class folders the usual one.
        unit_size: Input bytes in one shard, which is also the unit of work.
        no_report: Leave out the HTML report.
        schema: A schema.json that says what the input holds. By default, that is inferred.
        layout: What subfolders are: classes, the fields of one sample, or with `tensors` neither.
        exclude_from: Samples to leave out: a validation.json's errors, or a text file with a name on each
            line.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("packing", **locals())


def mix(
    inputs: Location | Sequence[Location],
    out: Location,
    *,
    weights: Sequence[float] | str | None = None,
    seed: int = 0,
    unit_size: int = 1,
    no_report: bool = False,
    bucket_by: str | None = None,
    same_classes: bool = False,
    schedule: Sequence[str] | str | None = None,
    window: int | None = None,
    workers: int | None = None,
) -> str:
    """Record a weighted mixture of packed datasets, for a trainer to open by one URI.

    Returns the output's URI.

    Args:
        inputs: Output folders of `tensormill pack`.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        weights: Each source's share of the samples, such as 3,1. By default, equal.
        seed: Seeds the order in which samples are drawn.
        unit_size: The most input bytes in a unit. Mixing reads no samples, and meets any limit.
        no_report: Leave out the HTML report.
        bucket_by: Make every batch hold one shape of this field, or like lengths if it is a sequence. By
            default, the field that holds pictures of several shapes. With `none`, they are padded.
        same_classes: The sources whose labels are numbers mean the classes that the others name, in that
            order.
        schedule: Other weights from a step on, such as 40:1,3. The first step is 0.
        window: Shuffle each source within a moving set of this many shards, to train from a bucket that is
            larger than the cache. By default, each source is shuffled whole.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("mixing", **locals())


def encode(
    input: Location,
    out: Location,
    *,
    encoder: str,
    layer: int | None = None,
    batch_size: int = 16,
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto",
    device: Literal["auto", "cpu", "cuda"] = "auto",
    split: Sequence[str] | str | None = None,
    labels: Literal["auto", "folders", "none"] = "auto",
    too_long: Literal["refuse", "split", "cut"] = "refuse",
    on_bad: Literal["fail", "skip"] = "fail",
    pattern: str | None = None,
    exclude: Sequence[str] | str | None = None,
    exclude_from: Location | None = None,
    unit_size: int = 134217728,
    no_report: bool = False,
    workers: int | None = None,
) -> str:
    """Run a model over pictures, audio or text, and keep its features.

    Returns the output's URI.

    Args:
        input: A folder of pictures, audio, text or WebDataset shards, or of fairseq's .tsv manifests.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        encoder: hf:MODEL for a Hugging Face model's name or folder, or your own MODULE:FUNCTION or
            FILE.py:FUNCTION.
        layer: Of an hf: model, keep hidden_states[N]. By default, the model's output.
        batch_size: The most items that the model gets at once.
        dtype: The type in which floats are stored. auto keeps the encoder's.
        device: auto takes a GPU if there is one.
        split: Splits to encode, comma-separated. By default, all.
        labels: Whether the subfolders are classes.
        too_long: At an input that is too long for an hf: model: refuse it, split it and join the pieces'
            features, or cut off its end.
        on_bad: At a bad item: fail, or skip it and list it.
        pattern: Glob that picks the files: by relative path if it has a slash, otherwise by name.
        exclude: Globs of files or folders to leave out.
        exclude_from: Samples to leave out: a validation.json's errors, or a text file with a name on each
            line.
        unit_size: Input bytes in one unit of work, which is the most that a killed worker loses.
        no_report: Leave out the HTML report.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("encoding", **locals())


def kmeans(
    input: Location,
    out: Location,
    *,
    split: Sequence[str] | str | None = None,
    key: Sequence[str] | str | None = None,
    axis: int | None = None,
    batched: bool = False,
    mask: str | None = None,
    labels: str | None = None,
    layout: Literal["auto", "tensors", "classes", "fields"] = "auto",
    schema: Location | None = None,
    pattern: str | None = None,
    exclude: Sequence[str] | str | None = None,
    exclude_from: Location | None = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    unit_size: int = 1073741824,
    no_report: bool = False,
    clusters: int | None = None,
    sample: float | None = None,
    seed: int = 0,
    spherical: bool = False,
    centroids: Location | None = None,
    workers: int | None = None,
) -> str:
    """Fit one codebook on the training split, and label every row with its nearest centroid.

    Returns the output's URI.

    Args:
        input: Features in fairseq's layout, a pack, a folder of tensor files, or one file.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        split: The splits to fit on. By default train, or all if there is none.
        key: The field to read. By default, the main one.
        axis: The axis of the channels. By default, that is inferred.
        batched: Each file's first axis counts samples.
        mask: Leave out the rows where this field is zero, or none. By default, an attention_mask.
        labels: The labels that an output pack gets: a field, a folder, a table, `folders` or `none`.
        layout: What subfolders are: classes, the fields of one sample, or with `tensors` neither.
        schema: A schema.json that says what the input holds. By default, that is inferred.
        pattern: Glob that picks the files: by relative path if it has a slash, otherwise by name.
        exclude: Globs of files or folders to leave out.
        exclude_from: Samples to leave out: a validation.json's errors, or a text file with a name on each
            line.
        device: auto takes a GPU if there is one.
        unit_size: Input bytes in one unit of work, which is the most that a killed worker loses.
        no_report: Leave out the HTML report.
        clusters: The number of centroids to fit.
        sample: The share of the rows to fit on, which must fit in memory. By default about a million rows,
            within 2 GiB.
        seed: Decides the sample and the starts.
        spherical: Cluster by cosine similarity. The centroids have the length 1.
        centroids: Label with this codebook, and fit none: an .npy, a joblib file, or an earlier output.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("kmeans", **locals())


def pca(
    input: Location,
    out: Location,
    *,
    split: Sequence[str] | str | None = None,
    key: Sequence[str] | str | None = None,
    axis: int | None = None,
    batched: bool = False,
    mask: str | None = None,
    labels: str | None = None,
    layout: Literal["auto", "tensors", "classes", "fields"] = "auto",
    schema: Location | None = None,
    pattern: str | None = None,
    exclude: Sequence[str] | str | None = None,
    exclude_from: Location | None = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    unit_size: int = 1073741824,
    no_report: bool = False,
    dims: int | None = None,
    whiten: bool = False,
    projection: Location | None = None,
    workers: int | None = None,
) -> str:
    """Find the principal components of the training split, and project every split onto them.

    Returns the output's URI.

    Args:
        input: Features in fairseq's layout, a pack, a folder of tensor files, or one file.
        out: Folder for the outputs: a path, or a gs://, s3:// or minio:// URI.
        split: The splits to fit on. By default train, or all if there is none.
        key: The field to read. By default, the main one.
        axis: The axis of the channels. By default, that is inferred.
        batched: Each file's first axis counts samples.
        mask: Leave out the rows where this field is zero, or none. By default, an attention_mask.
        labels: The labels that an output pack gets: a field, a folder, a table, `folders` or `none`.
        layout: What subfolders are: classes, the fields of one sample, or with `tensors` neither.
        schema: A schema.json that says what the input holds. By default, that is inferred.
        pattern: Glob that picks the files: by relative path if it has a slash, otherwise by name.
        exclude: Globs of files or folders to leave out.
        exclude_from: Samples to leave out: a validation.json's errors, or a text file with a name on each
            line.
        device: auto takes a GPU if there is one.
        unit_size: Input bytes in one unit of work, which is the most that a killed worker loses.
        no_report: Leave out the HTML report.
        dims: The number of components to keep.
        whiten: Scale each component to a deviation of 1.
        projection: Apply the P_pca_A.npy and P_pca_b.npy of this folder, and fit nothing.
        workers: Processes to use. By default, the CPU quota.
    """
    return _call("pca", **locals())


def status(out: Location) -> dict[str, Any]:
    """Say where a run stands, from its output folder alone.

    Returns what `tensormill status --json` prints. Its `state` is "done", "failed" or "unfinished".
    """
    from tensormill.runs.status import describe

    return describe(out)


def inspect(
    inputs: Location | Sequence[Location],
    out: Location | None = None,
    *,
    schema: Location | None = None,
    layout: str = "auto",
    pattern: str | None = None,
    exclude: str | Sequence[str] | None = None,
    key: str | Sequence[str] | None = None,
    axis: int | None = None,
    batched: bool = False,
    labels: Location | None = None,
) -> dict[str, Any]:
    """Show how the steps read files or folders, and the commands to try next. It reads only a sample of headers.

    `out` is a file for the schema. The other options edit the schema, as they do in the steps.
    Returns what `tensormill inspect --json` prints.
    """
    from tensormill.inspection.contents import InspectSettings, describe

    settings = InspectSettings.checked(
        out=out,
        schema_file=schema,
        layout=layout,
        pattern=pattern,
        exclude=exclude,
        key=key,
        axis=axis,
        batched=batched,
        labels=labels and str(labels),
    )
    return describe(inputs, settings)
