scheme: leave_one_out
test_size: 0
