"""The steps of a run, shared by DVC, the command line and `svrlab.run`."""
