credit: Generated; sin(x) with Gaussian noise, as in a public SVR tutorial.
generator: {kind: sine, rows: 200, noise: 0.1, seed: 0}
target: "y"
truth: truth
