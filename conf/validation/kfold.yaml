# Five shuffled folds and 20% test rows, however small the table.
scheme: kfold
folds: 5
test_size: 0.2
