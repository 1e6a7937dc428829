"""One file for each kind of constraint. The search knows them only as `base.Constraint` and `base.Tracker`."""
