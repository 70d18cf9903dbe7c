"""The script that a user would write for a bare knapsack: is there a set that fits and reaches a value?

python plain_cpsat.py FILE VALUE SECONDS, where FILE holds n, the capacity, and each value and weight.
"""

import sys

from ortools.sat.python import cp_model

with open(sys.argv[1]) as stream:
    count, capacity, *numbers = map(int, stream.read().split())
model = cp_model.CpModel()
taken = [model.new_bool_var("") for _ in range(count)]
model.add(cp_model.LinearExpr.weighted_sum(taken, numbers[1::2]) <= capacity)
model.add(cp_model.LinearExpr.weighted_sum(taken, numbers[::2]) >= int(sys.argv[2]))
solver = cp_model.CpSolver()
solver.parameters.max_time_in_seconds = float(sys.argv[3])
print({cp_model.OPTIMAL: "yes", cp_model.INFEASIBLE: "no"}.get(solver.solve(model), "unknown"))
