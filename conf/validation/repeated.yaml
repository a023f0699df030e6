# Steadier scores for a small table, at three times the cost.
scheme: kfold
repeats: 3
