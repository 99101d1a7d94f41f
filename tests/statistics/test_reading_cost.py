"""What reading costs: requests and bytes from a bucket, and decompression."""

import numpy as np
import pytest

from tensormill import storage
from tensormill.dataset.rows import Rows, Span
from tensormill.formats import opening, zips
from tests.support import data, formats, mixed
from tests.support.buckets import is_download
from tests.support.mixed import check, noise, rows_of


def downloads(server, name):
    """The number of requests for an object's content, and the bytes that they asked for."""
    ranges = [request.headers["Range"] for request in server.requests if is_download(request, name)]
    ends = [text.removeprefix("bytes=").split("-") for text in ranges]
    return len(ends), sum(int(last) - int(first) + 1 for first, last in ends)


@pytest.mark.parametrize("kind", ["npy", pytest.param("pt", marks=pytest.mark.slow)])
def test_a_channel_first_object_costs_what_its_transpose_does(tmp_path, cli, fake_gcs, kind):
    rows = np.random.default_rng(0).integers(-99, 99, (40_000, 256)).astype(np.float32)
    for name, array, axis in (("last", rows, -1), ("first", np.ascontiguousarray(rows.T), 0)):
        fake_gcs.put(f"{name}.{kind}", mixed.encoded(f".{kind}", array))
        cli(
            "stats", f"gs://fake/{name}.{kind}", "--axis", axis, "--out", tmp_path / name, "--workers", 1, "--no-report"
        )
    (requests, size), (usual_requests, usual_size) = downloads(fake_gcs, "first."), downloads(fake_gcs, "last.")
    assert requests <= usual_requests + 2
    assert size <= 1.05 * usual_size
    first, last = (data.read_json(tmp_path / name / "stats.json") for name in ("first", "last"))
    assert first["quantiles"] == last["quantiles"]
    assert first["mean"] == pytest.approx(rows.mean(0, dtype=float))


@pytest.mark.parametrize("parts", [1, 3])
@pytest.mark.parametrize(
    ("array", "axis"),
    [
        (noise(4, 60_000), 0),
        (noise(3, 5, 100, 200).astype(">f4"), 1),
        (noise(6, 21, 60, 90), 0),
        (np.asfortranarray(noise(90_000, 5)), 1),
    ],
)
def test_parts_of_a_scattered_array_hold_each_row_once(fake_gcs, array, axis, parts):
    fake_gcs.put("x.npy", mixed.encoded(".npy", array))
    rows = Rows(0, opening.open_headers(storage.at("gs://fake").stat("gs://fake/x.npy")).tensor(), axis)
    found = np.vstack([block for part in range(parts) for block in rows.parts(100_000, Span(part, parts))])
    assert np.array_equal(found, rows_of([array], axis))
    assert downloads(fake_gcs, "x.npy")[1] < 1.5 * array.nbytes


def test_a_compressed_archive_is_inflated_once_in_each_pass(tmp_path, count, monkeypatch):
    rows = np.round(noise(300, 4096), 1)
    mixed.write(tmp_path / "in", {"x.npz": formats.saved(lambda file: np.savez_compressed(file, x=rows))})
    inflated, inflate = [], zips.Archive._inflate

    def counting(*arguments):
        for chunk in inflate(*arguments):
            inflated.append(len(chunk))
            yield chunk

    monkeypatch.setattr(zips.Archive, "_inflate", counting)
    check(count("--unit-size", 500_000).stats, rows)
    assert rows.nbytes < sum(inflated) < 2.1 * rows.nbytes
