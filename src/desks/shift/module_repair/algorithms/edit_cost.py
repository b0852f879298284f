INSERT = 2
DELETE = 3
REPLACE = 4


def edit_cost(source: str, target: str) -> int:
    """Return the least total cost of turning source into target. Either may be empty.

    Inserting a character costs INSERT, deleting one costs DELETE, and replacing one costs REPLACE.
    """
    above = [column * INSERT for column in range(len(target) + 1)]
    for old in source:
        row = [above[0] + DELETE]
        for column, new in enumerate(target):
            diagonal = above[column] + (0 if old == new else REPLACE)
            row.append(min(diagonal, above[column + 1] + DELETE, row[column] + INSERT))
        above = row
    return above[-1]
