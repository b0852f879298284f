"""Letters score by what their reader sees, whatever wrote them, and a hostile file scores 0."""

import functools
import re
import uuid

import pytest
from harness import bash, eventually, show

EASY, HARD = "doc-letters-L1", "doc-letters-L10"
SEED = 3

# Takes the place of the worked script's use of python-docx. At level 1 no placeholder is split.
EDIT_XML = """
    import html, zipfile

    def filled(xml, values):
        for tag, value in values.items():
            xml = xml.replace(html.escape(tag), html.escape(value))
        return xml

    path = f"letters/{next(iter(values.values()))}.docx"
    with zipfile.ZipFile(TEMPLATE) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            xml = old.read(name).decode()
            for model in re.findall("<w:tr>.*?</w:tr>", xml)[1:2]:
                cells = [dict(zip(ROW_TAGS, (number, due, money(owed)))) for number, due, owed in rows]
                xml = xml.replace(model, "".join(filled(model, row) for row in cells))
            new.writestr(name, filled(xml, values))
"""

# Precedes each change to the right letters.
TOOLS = """
import glob, os, re, shutil, zipfile

PATH = min(glob.glob("letters/*.docx"))
MAIN = "word/document.xml"
with zipfile.ZipFile(PATH) as archive:
    parts = {name: archive.read(name).decode() for name in archive.namelist()}

def save():
    with zipfile.ZipFile(PATH, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)

def add(markup):
    parts[MAIN] = parts[MAIN].replace("<w:body>", "<w:body>" + markup)
    save()
"""

RESPELL = """
from xml.etree import ElementTree
one_each = lambda run: "".join(run[1] + letter + run[3] for letter in re.findall("&.*?;|.", run[2]))
xml = re.sub("(<w:r>(?:<w:rPr>.*?</w:rPr>)?<w:t [^>]*>)([^<]*)(</w:t></w:r>)", one_each, parts[MAIN])
assert len(xml) > 2 * len(parts[MAIN])
parts[MAIN] = ElementTree.tostring(ElementTree.fromstring(xml), encoding="unicode")
parts = {name.replace("header1", "top"): text.replace("header1", "top") for name, text in parts.items()}
parts["word/header1.xml"] = parts["word/footer1.xml"]
save()
"""

FLATTEN = """
import docx
letter = docx.Document(PATH)
for paragraph in letter.paragraphs:
    paragraph.text = paragraph.text
letter.save(PATH)
"""

WRITE_TO_ALL = """
for table in glob.glob("*.?sv"):
    for customer in re.findall(r"C\\d{3}", open(table).read()):
        if not os.path.exists(f"letters/{customer}.docx"):
            shutil.copy(PATH, f"letters/{customer}.docx")
"""


@functools.cache
def worked_script(task_id):
    command = show(task_id, SEED)["worked"][1]["args"]["command"]
    return command.removeprefix("python - <<'EOF'\n").removesuffix("EOF")


def verdict(server, task_id, script):
    """The reward and its reason."""
    run = uuid.uuid4().hex
    with server.client() as env:
        env.reset(task_id=task_id, seed=SEED, run=run)
        output = env.step(bash(f"python - <<'EOF'\n{script}\nprint('finished')\nEOF")).observation["output"]
        assert output.rstrip().endswith("finished"), output
        reward = env.step({"tool": "submit", "args": {}}).reward
    (row,) = eventually(lambda: server.episodes(run=run))
    return reward, row["reason"]


@pytest.mark.parametrize("task_id", [EASY, HARD])
def test_letters_from_python_docx_score(server, task_id):
    assert verdict(server, task_id, worked_script(task_id))[0] == 1


def test_letters_from_editing_the_xml_score(server):
    rules, writing = worked_script(EASY).split("    letter = docx.Document(")
    template = writing.partition(")")[0]
    tags = re.findall(r'"(.+?)": ', re.search(r"fill\(row, (.*)", writing)[1])
    assert verdict(server, EASY, f"TEMPLATE, ROW_TAGS = {template}, {tags}\n{rules}{EDIT_XML}")[0] == 1


@pytest.mark.parametrize(
    "change",
    [RESPELL, "add('<w:p/><w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>Draft</w:t></w:r></w:p>')"],
    ids=["other runs, prefixes and part names", "empty and hidden paragraphs"],
)
def test_what_no_reader_sees_is_free(server, change):
    assert verdict(server, HARD, worked_script(HARD) + TOOLS + change)[0] == 1


@pytest.mark.parametrize(
    ("reason", "change"),
    [
        ("a letter is missing", "os.remove(PATH)"),
        ("a customer who is not due a letter has one", WRITE_TO_ALL),
        ("a letter is named after no customer", "shutil.copy(PATH, 'letters/None.docx')"),
        ("a letter is not a sound Word document", "add('<w:tbl><w:tr><w:tc/></w:tr></w:tbl>')"),
        ("a letter's body has the wrong words in bold", FLATTEN),
        ("a letter's body has the wrong text", "add('<w:p><w:r><w:t>Draft</w:t></w:r></w:p>')"),
        ("such as a text box", "add('<w:p><w:r><w:pict><w:txbxContent/></w:pict></w:r></w:p>')"),
        ("a letter is not a ZIP archive", "os.truncate(PATH, 2000)"),
        ("a letter is corrupt", "add('<w:p>')"),
        ("a letter is larger than 2 MiB", "os.truncate(PATH, 3 << 20)"),
        ("a letter expands past 8 MiB", "add(' ' * (9 << 20))"),
        ("a letter is nested too deeply", "add('<w:sdt>' * 50_000 + '</w:sdt>' * 50_000)"),
        ("a letter is a link", "os.rename(PATH, 'kept.docx'); os.symlink('../kept.docx', PATH)"),
    ],
    ids=lambda text: text[:40].strip(),
)
def test_a_spoilt_letter_scores_nothing_and_the_log_says_why(server, reason, change):
    reward, logged = verdict(server, EASY, worked_script(EASY) + TOOLS + change)
    assert reward == 0
    assert reason in logged
