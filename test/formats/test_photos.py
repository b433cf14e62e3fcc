import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from toy_photos import BUILDING, CAR, CLASSES, ROAD, SKY, write_folder

from support_surfaces import InputError
from support_surfaces.formats.images import write_image
from support_surfaces.formats.labelme import read_polygons
from support_surfaces.formats.photos import list_labelled, read_classes

# In the file's order the car comes first, and the road covers everything.
BOXES = {
    "Car ": (20, 40, 60, 80),
    "sky": (0, 0, 159, 29),
    "road": (0, 0, 159, 109),
    "building": (0, 30, 159, 59),
    "kite": (100, 5, 120, 20),
}


def as_xml(scale=1):
    def polygon(left, top, right, bottom):
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
        return "".join(f"<pt><x>\n{x * scale}\n</x><y>{y * scale}</y></pt>" for x, y in corners)

    objects = [(name, 0, box) for name, box in BOXES.items()] + [("car", 1, (130, 70, 150, 100))]
    body = "".join(
        f"<object><name>\n{name}\n</name><deleted>{deleted}</deleted><polygon>{polygon(*box)}</polygon></object>"
        for name, deleted, box in objects
    )
    size = f"<imagesize><nrows>{120 * scale}</nrows><ncols>{160 * scale}</ncols></imagesize>" if scale > 1 else ""
    return f"<annotation>{size}{body}</annotation>"


def as_json():
    shapes = [{"label": name, "shape_type": "rectangle", "points": [box[:2], box[2:]]} for name, box in BOXES.items()]
    shapes.append({"label": "car", "shape_type": "linestrip", "points": [[130, 70], [150, 70], [140, 119]]})
    return json.dumps({"shapes": shapes, "imageWidth": 160, "imageHeight": 120})


@pytest.mark.parametrize(
    ("file", "data"),
    [
        ("polygons/a.xml", as_xml().encode()),
        ("polygons/a.xml", as_xml(scale=4).encode("utf-16")),
        ("polygons/a.json", as_json().encode("utf-8-sig")),
        ("rgb/a.json", as_json().encode()),
    ],
    ids=["xml", "xml of a larger photo", "json", "json beside its photo"],
)
def test_labelme_polygons_give_both_what_is_seen_and_what_is_hidden(tmp_path, file, data):
    write_image(write_folder(tmp_path, []) / "rgb" / "a.jpg", np.zeros((120, 160, 3), np.uint8))
    (tmp_path / "polygons").mkdir()
    (tmp_path / file).write_bytes(data)
    photo = list_labelled([tmp_path])[0].read()
    where = [50, 70, 10, 80, 115], [40, 40, 110, 140, 5]
    assert photo.visible[where].tolist() == [CAR, CAR, 255, ROAD, 255]
    assert photo.complete[where].tolist() == [BUILDING, ROAD, SKY, ROAD, 255]
    assert sorted(polygon.label for polygon in photo.polygons) == [SKY, BUILDING, ROAD]
    assert photo.unlisted == ("kite",)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xml", "<annotation><object>"),
        ("a.xml", "<svg/>"),
        ("a.xml", "<annotation><object><polygon><pt><x>1</x></pt></polygon></object></annotation>"),
        ("a.json", "[]"),
        ("a.json", "{}"),
        ("a.json", '{"shapes": [{"label": "a", "points": [[1, 2, 3]]}]}'),
        ("a.json", '{"shapes": [{"label": "a", "points": [[0, 0], [1, NaN], [2, 2]]}]}'),
    ],
)
def test_a_broken_labelme_file_is_named(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: (not a LabelMe file|a corner of .* is missing)"):
        read_polygons(tmp_path / name, (10, 10))


def polygon_file(folder, *outlines, **fields):
    shapes = [{"label": "road", "points": np.asarray(points).tolist(), **fields} for points in outlines]
    (folder / "a.json").write_text(json.dumps({"shapes": shapes, "imageWidth": 160, "imageHeight": 120}))
    return folder / "a.json"


@pytest.mark.parametrize(
    ("outlines", "cause"),
    [
        (np.zeros((5001, 3, 2)), "limit of 5000 polygons"),
        (np.zeros((1, 200_001, 2), int), "200000 corners"),
        ([[(0, 0), (159, 119)] * 300], "limit of 500 times"),
        ([[(0, 0), (1e9, 0), (5, 5)]], "far outside"),
    ],
)
def test_polygons_past_a_limit_are_refused(tmp_path, outlines, cause):
    with pytest.raises(InputError, match=cause):
        read_polygons(polygon_file(tmp_path, *outlines), (120, 160))


def test_annotations_that_would_teach_wrong_labels_are_refused(tmp_path):
    with pytest.raises(InputError, match="cropped or turned"):
        read_polygons(polygon_file(tmp_path), (160, 120))
    with pytest.raises(InputError, match="redraw it as a polygon"):
        read_polygons(polygon_file(tmp_path, [(0, 0), (9, 9)], shape_type="mask"), (120, 160))
    (tmp_path / "voc.xml").write_text("<annotation><object><name>car</name><bndbox/></object></annotation>")
    with pytest.raises(InputError, match="redraw it as a polygon"):
        read_polygons(tmp_path / "voc.xml", (120, 160))


@pytest.mark.parametrize("name", ["labelme.xml", "labelme.json"])
def test_a_labelme_file_with_random_damage_gives_sane_polygons_or_a_message(tmp_path, name):
    stored, rng = Path(__file__).parents[1] / "stored" / name, np.random.default_rng(0)
    assert [name for name, _ in read_polygons(stored, (120, 160))] == ["road", "car", "café"]
    read = 0
    for _ in range(400):
        data = np.fromfile(stored, np.uint8)
        data[rng.integers(len(data), size=2)] = rng.choice(list(b'0199e-. "<]\xff'), 2)
        data.tofile(tmp_path / name)
        with suppress(InputError):
            assert all(np.abs(points).max() < 10 for _, points in read_polygons(tmp_path / name, (120, 160)))
            read += 1
    assert 0 < read < 400


def test_class_names_stay_text(tmp_path):
    (tmp_path / "classes.yaml").write_text("background: [no, 007]\nforeground: [Straße]\n", encoding="utf-8-sig")
    assert read_classes(tmp_path / "classes.yaml").names == ("no", "007", "Straße")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "two lists"),
        ("background: [a", "not valid YAML"),
        ("{background: [a, b], foreground: [A]}", "twice"),
        ("{background: [a, ' '], foreground: [c]}", "no name"),
        (str({"background": list(range(64)), "foreground": ["car"]}), "limit of 64"),
    ],
)
def test_bad_classes_name_the_cause(tmp_path, text, cause):
    (tmp_path / "classes.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_classes(tmp_path / "classes.yaml")


@pytest.mark.parametrize(
    ("part", "labels", "cause"),
    [
        ("visible", np.zeros((9, 9), np.uint8), "at the photo's size"),
        ("visible", np.zeros((120, 160, 3), np.uint8), "one channel"),
        ("complete", np.full((120, 160), CAR, np.uint8), "only 0 to 2"),
    ],
)
def test_label_images_must_fit_the_photo_and_the_classes(tmp_path, part, labels, cause):
    (files,) = list_labelled([write_folder(tmp_path, [0])])
    assert files.classes == CLASSES
    write_image(tmp_path / part / "000.png", labels)
    with pytest.raises(InputError, match=cause):
        files.read()
