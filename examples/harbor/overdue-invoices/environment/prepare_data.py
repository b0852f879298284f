import csv
from datetime import date, timedelta

with open("invoices.csv", "w", newline="") as file:
    rows = csv.writer(file)
    rows.writerow(["invoice", "customer", "cents", "due_on", "paid_on"])
    for number in range(1, 121):
        due_on = date(2026, 1, 1) + timedelta(days=number * 37 % 90)
        paid_on = due_on - timedelta(days=2) if number % 7 < 4 else ""
        rows.writerow([number, f"C{number % 4 + 1}", 1000 + number * 7919 % 90_000, due_on, paid_on])
