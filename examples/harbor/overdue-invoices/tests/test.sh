#!/bin/bash
if python -m pytest /tests/test_overdue.py; then reward=1; else reward=0; fi
echo $reward > /logs/verifier/reward.txt
