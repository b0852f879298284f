#!/bin/bash
python - <<'END'
import collections, csv, json

totals = collections.Counter()
for row in csv.DictReader(open("/app/invoices.csv")):
    if not row["paid_on"] and row["due_on"] < "2026-03-01":
        totals[row["customer"]] += int(row["cents"])
json.dump(totals, open("/app/overdue.json", "w"))
END
