"""LibreOffice opens each kind of file that the office desk generates, and what it saves again still scores 1.

It needs `soffice`, with Calc, Writer and Draw.
"""

import base64
import json
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
from harness import deskgym, show

SEEDS = 0, 1, 2**52
# With its filter named, LibreOffice fails on a damaged file, and does not repair it or read it as text.
FILTERS = {
    ".xlsx": ("Calc MS Excel 2007 XML", "fods"),
    ".docx": ("MS Word 2007 XML", "fodt"),
    ".pdf": ("draw_pdf_import", "fodg"),
}


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile").as_uri()

    def run(files, to, folder):
        reading, _ = FILTERS[files[0].suffix]
        options = ["--headless", f"--infilter={reading}", "--convert-to", to, "--outdir", folder]
        subprocess.run(
            ["soffice", f"-env:UserInstallation={profile}", *options, *files], check=True, timeout=600
        )
        return [folder / f"{file.stem}.{to}" for file in files]

    return run


def text_of(flat_file):
    body = ElementTree.parse(flat_file).find("{*}body")
    return " ".join(text for paragraph in body.findall(".//{*}p") for text in paragraph.itertext())


@pytest.mark.parametrize("level", [1, 5, 10])
@pytest.mark.parametrize(
    ("family", "suffix"),
    [("doc-workbook", ".xlsx"), ("doc-letters", ".docx"), ("doc-invoices", ".pdf"), ("doc-meters", ".pdf")],
)
def test_each_generated_file_opens_with_its_text(convert, tmp_path, family, suffix, level):
    for seed in SEEDS:
        folder = tmp_path / str(seed)
        deskgym("show", f"{family}-L{level}", "--seed", seed, "--out", folder)
        files = sorted(folder.rglob(f"*{suffix}"))
        assert files
        for opened in convert(files, FILTERS[suffix][1], folder / "opened"):
            assert len(text_of(opened).split()) > 20, opened


@pytest.mark.parametrize(("family", "suffix"), [("doc-workbook", ".xlsx"), ("doc-letters", ".docx")])
def test_a_damaged_file_does_not_open(convert, tmp_path, family, suffix):
    deskgym("show", f"{family}-L1", "--out", tmp_path)
    damaged = next(tmp_path.rglob(f"*{suffix}"))
    damaged.write_bytes(damaged.read_bytes().replace(b"</", b"<<"))
    assert not convert([damaged], FILTERS[suffix][1], tmp_path / "opened")[0].exists()


@pytest.mark.parametrize(
    "task_id", ["doc-workbook-L1", "doc-workbook-L10", "doc-letters-L1", "doc-letters-L10"]
)
def test_an_output_that_libreoffice_saved_scores_1(convert, tmp_path, task_id):
    written, saved = tmp_path / "written", tmp_path / "saved"
    for call in show(task_id, 2)["reference"][:-1]:
        path, encoded = call["args"]["command"].split(" >")[1].split(" <<<")
        (written / path).parent.mkdir(parents=True, exist_ok=True)
        (written / path).write_bytes(base64.b64decode(encoded))
        convert([written / path], (written / path).suffix[1:], (saved / path).parent)
        assert (saved / path).read_bytes() != (written / path).read_bytes()
    verdict = json.loads(deskgym("grade", task_id, "--seed", 2, saved).stdout)
    assert verdict["reward"] == 1, verdict
