# Every row trains and every row tests, at about six times the cost.
test_size: 0
nested: true
