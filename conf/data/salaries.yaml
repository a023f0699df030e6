credit: The position-and-salary teaching table of many SVR tutorials; the figures are invented.
values:
  level: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  salary: [45000, 50000, 60000, 80000, 110000, 150000, 200000, 300000, 500000, 1000000]
target: salary
unit: rupees
