"""One step with its input and output, for the fault suite to strike at and check."""

import itertools
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tensormill import storage
from tensormill.engine import runners
from tensormill.engine.step import Step
from tensormill.formats.manifest import Manifest
from tensormill.steps import step_named
from tests.support import data


@dataclass
class Case:
    step: str
    make: Callable
    options: dict
    other: dict
    """Settings that give other outputs."""
    victim: str = ""
    """An input file that the last unit reads."""
    second: str = ""
    """The option that takes a second input, which `make` leaves beside the first. It stays local."""


class Killed(BaseException):
    pass


def files_below(uri):
    """Hidden ones too."""
    files, folders = storage.at(uri).children(uri)
    return files + [entry for name in folders for entry in files_below(f"{uri}/{name}")]


class Scene:
    """With `bucket`, the input and the output lie there. The expected results come from a local run."""

    def __init__(self, case, folder, bucket=None, stride=1):
        self.case, self.step, self.input, self.out = case, step_named(case.step), folder / "in", folder / "out"
        case.make(self.input)
        self.second = folder / "second"
        self.run(**case.other)
        self.other = data.contents(self.out)
        shutil.move(self.out, folder / "other")
        self.run()
        self.clean = data.contents(self.out)
        shutil.rmtree(self.out)
        assert self.clean != self.other
        self._other_folder, self.stride = folder / "other", stride
        if bucket:
            self.input, self.out = data.upload(self.input, f"{bucket}/in"), f"{bucket}/out"
            if case.step in ("validation", "mixing"):
                self._expect_from_bucket()
        self.store = storage.at(str(self.out))

    def _expect_from_bucket(self):
        """For outputs that name their input."""
        self.run(**self.case.other)
        self.other = data.contents(self.out)
        for entry in self.matching("*"):
            (self._other_folder / storage.basename(entry.uri)).write_bytes(storage.at(entry.uri).fetch(entry))
        self.empty()
        self.run()
        self.clean = data.contents(self.out)
        self.empty()

    def empty(self):
        storage.at(str(self.out)).delete_tree(str(self.out))

    def start_from_other(self):
        self.empty()
        if isinstance(self.out, Path):
            shutil.copytree(self._other_folder, self.out)
        else:
            data.upload(self._other_folder, self.out)

    def matching(self, pattern):
        return [entry for entry in files_below(str(self.out)) if Path(entry.uri).match(pattern)]

    def flip_byte(self, uri, at):
        content = bytearray(self.store.read(uri))
        content[at] ^= 0x10
        self.store.write(uri, bytes(content))

    def settings(self, **changes):
        source = "inputs" if "inputs" in self.step.settings.model_fields else "input"
        paths = {source: self.input, "out": self.out}
        if self.case.second:
            paths[self.case.second] = [self.input, self.second] if self.case.second == source else self.second
        return self.step.settings.checked(**paths | {"no_report": True} | self.case.options | changes)

    def run(self, count=1, **changes):
        return runners.run(self.step, self.settings(**changes), count)

    def run_tasks(self, jobs):
        """As pods do."""
        for each in self.step.passes:
            for job, index in self.step.unfinished(each.name, self.step.units(each.name, jobs)):
                self.step.work(each.name, job, index)
            self.step.merge(each.name, jobs)

    def check_nothing_is_wrong(self):
        for name, content in data.contents(self.out).items():
            assert content in (self.clean.get(name), self.other.get(name)), f"{name} is partial"
        for entry in self.matching("*manifest.json"):
            assert Manifest.load(storage.parent(entry.uri), storage.basename(entry.uri)).intact()

    def check_finished(self, expected=None):
        assert data.contents(self.out) == (expected or self.clean)
        if isinstance(self.out, Path):
            assert not list(self.out.rglob(".tensormill*"))
        else:
            assert not [entry for entry in self.matching("*") if ".tensormill" in entry.uri]
        self.check_nothing_is_wrong()

    def check_rerun(self, monkeypatch):
        """It gives the clean result, and repeats no unit that had a result."""
        saved, redone = {entry.uri for entry in self.matching(".tensormill/*/*/0*.npz")}, set()
        work = Step.work

        def noting(step, pass_name, job, index, *rest):
            redone.add(job.result_uri(pass_name, index))
            work(step, pass_name, job, index, *rest)

        with monkeypatch.context() as patch:
            patch.setattr(Step, "work", noting)
            self.run()
        assert not saved & redone
        self.check_finished()
        return saved


def before_each_write(scene, patch, action):
    for name in ("writing", "copy", "delete", "delete_tree"):
        method = getattr(type(scene.store), name)

        def wrapped(store, uri, *args, _method=method, **kwargs):
            if threading.current_thread() is threading.main_thread() or scene.store.is_filesystem:
                action()
            return _method(store, uri, *args, **kwargs)

        patch.setattr(type(scene.store), name, wrapped)


def run_until_killed(scene, monkeypatch, allowed_writes):
    """Returns whether the run was killed before its end."""
    writes = itertools.count()

    def kill():
        if next(writes) >= allowed_writes:
            raise Killed

    with monkeypatch.context() as patch:
        before_each_write(scene, patch, kill)
        try:
            scene.run()
        except Killed:
            return True
    return False
