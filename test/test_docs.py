import re
import shutil
from pathlib import Path

import pytest

from support_surfaces.cli.detecting import DEMO
from support_surfaces.core.settings import describe
from support_surfaces.room.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    if page.name == "rendering.md":
        pytest.importorskip("open3d")
    shutil.copy(DEMO / "camera.yaml", tmp_path)
    shutil.copy(DEMO / "depth" / "kitchen.png", tmp_path / "depth.png")
    shutil.copy(DEMO / "rgb" / "kitchen.jpg", tmp_path / "photo.jpg")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_gives_each_setting_with_its_default():
    manual = (ROOT / "docs" / "usage.md").read_text(encoding="utf-8")
    assert [each.name for each in describe(Settings) if f"| `{each.name}` | {each.default} |" not in manual] == []
