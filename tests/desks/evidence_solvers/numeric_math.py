"""Solves numeric-math: a chain of linear definitions, then one question."""

import ast
import itertools
import math
import operator
import re
from fractions import Fraction

OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


def evaluate(text, known):
    def walk(node):
        match node:
            case ast.Constant(value):
                return Fraction(value)
            case ast.Name(name):
                return Fraction(known[name])
            case ast.UnaryOp(ast.USub(), operand):
                return -walk(operand)
            case ast.BinOp(left, operation, right):
                return OPERATORS[type(operation)](walk(left), walk(right))
        raise ValueError(f"cannot evaluate {text!r}")

    return walk(ast.parse(text, mode="eval").body)


def coefficients(equation, unknowns, known):
    """[a, b, ..., c] such that the equation says a*first + b*second + ... = c."""
    left, right = equation.split(" = ")
    difference = f"({left}) - ({right})"
    origin = known | dict.fromkeys(unknowns, 0)
    constant = evaluate(difference, origin)
    return [evaluate(difference, origin | {name: 1}) - constant for name in unknowns] + [-constant]


def solve_linear(equations, known):
    unknowns = sorted(set(re.findall(r"[a-z]", " ".join(equations))) - set(known))
    rows = [coefficients(equation, unknowns, known) for equation in equations]
    if len(rows) == 1:
        [[a, b]] = rows
        return {unknowns[0]: b / a}
    [a, b, e], [c, d, f] = rows
    determinant = a * d - b * c
    return {unknowns[0]: (e * d - b * f) / determinant, unknowns[1]: (a * f - e * c) / determinant}


def chance_in_order(letters, bag):
    left, chance = dict(bag), Fraction(1)
    for letter in letters:
        chance *= left[letter] / sum(left.values())
        left[letter] -= 1
    return chance


def value_asked(brief, known):
    if found := re.search(r"What is ([a-z])\?", brief):
        return known[found[1]]
    if found := re.search(r"remainder when (\w+) is divided by (\w+)\?", brief):
        return evaluate(found[1], known) % evaluate(found[2], known)
    if found := re.search(r"greatest common divisor of (\w+) and (\w+)\?", brief):
        return math.gcd(*(int(evaluate(term, known)) for term in found.groups()))
    drawn, order = re.search(r"letters drawn are (.+), in (that|any) order\?", brief).groups()
    letters = drawn.split(", ")
    bag = {letter: evaluate(count, known) for count, letter in re.findall(r"(\w+) marked ([A-Z])", brief)}
    orders = set(itertools.permutations(letters)) if order == "any" else [letters]
    return round(sum(chance_in_order(each, bag) for each in orders), 6)


def solve(brief, files):
    known = {}
    for statement in re.findall(r"^(?:Let [a-z] satisfy|Let|Suppose) (.+)\.$", brief, re.MULTILINE):
        known |= solve_linear(statement.split(" and "), known)
    value = value_asked(brief, known)
    return {"value": int(value) if value.denominator == 1 else float(value)}
