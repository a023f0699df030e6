credit: A worked example from a public SVR tutorial; the figures are invented.
values:
  size: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  price: [12, 15, 23, 19, 26, 30, 28, 36, 34, 45]
target: price
