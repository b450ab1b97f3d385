import csv
from pathlib import Path

import msgspec
import numpy as np
import pytest
from simulated_samples import block, walks

from kinepatch.nodes.gait import gallery_file
from kinepatch.nodes.gait.gallery import identify
from kinepatch.nodes.gait.gallery_file import read_gallery, write_gallery
from kinepatch.nodes.outputs.gallery_files import Enrol, IdentitiesCsv
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.results import Results
from kinepatch.runtime.runs.folder import commit

FIRST_FORMAT = Path(__file__).with_name("gallery-format-1.npz")
"""Three people of 2 joints. Later releases must open it, so never write it anew."""


def written(writer, folder, *inputs):
    with Results(folder) as writer.results:
        writer.process(*inputs)
        return commit(writer.results)[0][0]


def names(answers):
    return [(*each.names, "unknown")[each.walker[0]] for each in answers]


def test_new_walks_are_named_and_strangers_are_not(tmp_path):
    samples = walks(people=10, takes=4, shape=(8, 8), noise=0.3)
    gallery = written(Enrol(), tmp_path, [each for place, each in enumerate(samples[:28]) if place % 4])
    answers = identify(samples[::4], gallery=gallery)
    expected = [*(f"p{who}" for who in range(7)), *["unknown"] * 3]
    assert names(answers) == expected
    assert samples[0].header.recording.notes[0].startswith("Walker: p0 (")
    assert samples[0].header.recording.files == [gallery]
    rows = list(csv.DictReader(written(IdentitiesCsv(), tmp_path, answers).read_text().splitlines()))
    assert [row["walker"] for row in rows] == expected
    assert all((float(row["score"]) < float(row["threshold"])) == (row["walker"] == "unknown") for row in rows)
    assert "unknown" not in names(identify(samples[::4], gallery=gallery, threshold=-1))


def test_an_enrolled_recording_is_named_as_by_a_gallery_without_it():
    samples = walks()
    among, apart = identify(samples, samples)[0], identify(samples[:1], samples[1:])[0]
    np.testing.assert_allclose(among.values, apart.values, atol=1e-9)


def test_the_first_format_still_opens():
    means = {"p0": [[1, 4], [1, 1]], "p1": [[1, 1], [4, 1]], "p2": [[4, 1], [1, 1]]}
    samples = [block(np.array([graph], float), "new", take) for take, graph in enumerate(means.values())]
    assert names(identify(samples, gallery=FIRST_FORMAT)) == list(means)


@pytest.mark.parametrize(
    ("values", "message"), [(np.full((2, 3, 3), 0.5), "only one has 'joint2'"), (np.ones((2, 2, 2)), "0/1 edges")]
)
def test_other_settings_are_refused(values, message):
    with pytest.raises(KinepatchError, match=message):
        identify([block(values, "new", 0)], gallery=FIRST_FORMAT)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (walks(people=1), "three people"),
        (walks(takes=1), "two recordings"),
        (walks(noise=0), "identical"),
        (walks(shape=(65, 65)), "at most 4,096"),
    ],
)
def test_what_cannot_be_enrolled_is_explained(samples, message, tmp_path):
    with pytest.raises(KinepatchError, match=message):
        written(Enrol(), tmp_path, samples)
    assert not list(tmp_path.iterdir())


def test_bad_files_are_explained(tmp_path, monkeypatch):
    path, sound = tmp_path / "gallery.npz", read_gallery(FIRST_FORMAT)

    def refused(message):
        with pytest.raises(KinepatchError, match=message):
            read_gallery(path)

    refused("cannot be read")
    for content in (b"", FIRST_FORMAT.read_bytes()[:300]):
        path.write_bytes(content)
        refused("not a gallery")
    np.savez(path, about=np.array([{}], object))
    refused("not a gallery")
    write_gallery(path, sound._replace(about=msgspec.structs.replace(sound.about, kinepatch_gallery=2)))
    refused("format 2")
    write_gallery(path, sound._replace(means=sound.means[1:]))
    refused("damaged")
    monkeypatch.setattr(gallery_file, "MOST_BYTES", 100)
    refused("unpacks to more")


def test_identify_needs_someone_to_compare_with():
    with pytest.raises(KinepatchError, match="Set 'gallery'"):
        identify(walks())
