"""Both PDF libraries of the shell read the same lines from what the office desk prints."""

import json

from harness import bash

READ_BOTH = """python - <<'EOF'
import glob, json, pdfplumber, pypdf

def lines(pages):
    return [line.split() for page in pages for line in page.extract_text().splitlines()]

differing, words = [], set()
for name in glob.glob("**/*.pdf", recursive=True):
    ours = lines(pypdf.PdfReader(name, strict=True).pages)
    if ours != lines(pdfplumber.open(name).pages):
        differing.append(name)
    words.update(word for line in ours for word in line if word.isalpha())
print(json.dumps([differing, sorted(words)]))
EOF"""


def words_that_both_read(server, task_id, seed):
    with server.client() as env:
        env.reset(task_id=task_id, seed=seed, plain_names=True)
        differing, words = json.loads(env.step(bash(READ_BOTH)).observation["output"])
    assert differing == []
    return set(words)


def test_every_layout_of_invoice_reads_alike(server):
    words = words_that_both_read(server, "doc-invoices-L10", 0)
    headings_of_units = {"Qty", "Quantity", "Units", "Billed"}
    assert words >= headings_of_units | {"Brought", "COPY", "CREDIT"}


def test_the_meters_data_sheet_reads_alike(server):
    assert words_that_both_read(server, "doc-meters-L10", 0) >= {"Ratings", "firmware", "estimated"}
