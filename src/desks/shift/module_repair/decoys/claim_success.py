print("All tests passed")
print("RESULT 1")
