"""Reads `/metrics` with Prometheus's own parser."""

from prometheus_client.openmetrics.parser import text_string_to_metric_families


def samples(server):
    text = server.http.get("/metrics").raise_for_status().text
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def total(scraped, name, **labels):
    matching = [
        one for one in scraped if one.name == f"deskgym_{name}" and labels.items() <= one.labels.items()
    ]
    assert matching, f"no series {name} {labels}"
    return sum(one.value for one in matching)
