"""The file for ELAN, as another library reads it."""

import pytest

from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.evidence.elan_export import elan_document
from kinepatch.nodes.evidence.labels import Label
from kinepatch.nodes.evidence.labels_node import ReadLabels
from kinepatch.runtime.blocks import Facts, Recording
from support import motion

pympi = pytest.importorskip("pympi")
SEGMENTS = Label(100, 100.5, ("spine",)), Label(100.5, 102, ("head",))


def exported(folder, facts, **parameters):
    block = motion(dance()[:5])
    block.header = block.header._replace(recording=Recording("day/solo", folder / "solo.c3d", facts=Facts(**facts)))
    reader = ReadLabels(**parameters)
    reader.start(block.header)
    labels = reader.process(block)
    (folder / "solo.eaf").write_bytes(elan_document(block.header, SEGMENTS, labels, folder / "out"))
    return pympi.Eaf(str(folder / "solo.eaf")), labels


@pytest.mark.parametrize(
    ("offset", "elan_start", "first_frame"),
    [({}, 0, 0), ({}, 2, 2000), ({"video_offset": -97}, 0, 3000), ({"video_offset": -97}, 2, 2000)],
)
def test_both_tiers_are_in_the_videos_time_and_come_back(offset, elan_start, first_frame, tmp_path):
    start, end = first_frame + 1000, first_frame + 1500
    (tmp_path / "solo.labels.txt").write_text(f"lead\t\t{start}\t{end}\thead\n")
    document, labels = exported(tmp_path, {"first_time": 100, **offset}, elan_start=elan_start)
    assert labels.labels == (Label(101, 101.5, ("head",)),)
    assert document.get_annotation_data_for_tier("labels") == [(start, end, "head")]
    assert document.get_annotation_data_for_tier("computed origin")[0] == (first_frame, first_frame + 500, "spine")
    assert not document.media_descriptors


def test_a_late_video_is_linked_and_what_precedes_it_is_cut_with_a_note(tmp_path):
    (tmp_path / "solo.MOV").touch()
    document, labels = exported(tmp_path, {"first_time": 100, "video_offset": -101})
    (media,) = document.media_descriptors
    assert (media["RELATIVE_MEDIA_URL"], media["MIME_TYPE"]) == ("../../solo.MOV", "video/quicktime")
    assert media["MEDIA_URL"] == (tmp_path / "solo.MOV").as_uri()
    assert document.get_annotation_data_for_tier("computed origin") == [(0, 1000, "head")]
    assert "before the video's start, at 101 s" in labels.header.recording.notes[-1]
