"""The occupation-measure MILP as a user would write it for HiGHS with default settings. It does not cover regret.

maximise Σ y·mean  subject to  y invariant with Σ y = 1,  y ≤ z,  one z per pair,  Σ z·μ·KL ≤ α,  Σ y·mean ≥ β

python textbook_milp.py FILE SECONDS reads a problem with kpreduce's reader, and prints the answer and HiGHS's seconds.
"""

import sys
import time
from collections import defaultdict

import highspy
import numpy as np

from kpreduce.limits import Deadline
from kpreduce.mdp.optimal import optimal_play
from kpreduce.problems.reader import read_problem

# Floats have no strict inequality, so a gain above g★ is one that is at least this much larger.
STRICTLY = 1e-4


def textbook_answer(problem, seconds):
    """The answer by floating point, and the seconds that HiGHS took. Building the model is not counted."""
    family, mdp = problem.family, problem.family.reference
    alpha, beta, frozen = problem.alpha or 1, float(problem.beta or 0), set()
    if problem.question != "confusing-model":
        play = optimal_play(mdp, Deadline())
        beta, frozen = max(beta, float(play.solution.gain) + STRICTLY), play.optimal_pairs
    laws = [(pair, mdp.rewards[pair], mdp.rows[pair]) for pair in range(len(mdp.rows))]
    laws += [alternative[1:] for alternative in family.alternatives]
    pairs, states, count = len(mdp.rows), len(mdp.states), len(family.alternatives)
    mass, gain, budget, links = states, states + 1, states + 2, states + 3
    sides = links + len(laws)
    matrix = [defaultdict(float) for _ in range(sides + len(family.constraints))]
    lower, upper = np.full(len(matrix), -np.inf), np.zeros(len(matrix))
    lower[:states] = 0
    lower[mass] = upper[mass] = 1
    lower[gain], upper[gain] = beta, np.inf
    upper[budget] = float(alpha)
    upper[links : links + pairs] = 1
    for j, (pair, reward, row) in enumerate(laws):
        matrix[mdp.state_of[pair]][j] = matrix[mass][j] = matrix[links + j][j] = 1
        matrix[gain][j] = float(reward.mean)
        for target, probability in row.items():
            matrix[target][j] -= float(probability)
    for k, (alternative, divergence) in enumerate(zip(family.alternatives, family.divergences, strict=True)):
        z = len(laws) + k
        matrix[links + pairs + k][z], matrix[links + alternative.pair][z] = -1, 1
        matrix[budget][z] = float(problem.measure[alternative.pair] * divergence.enclosure(60)[0])
    for i, (terms, at_least, at_most) in enumerate(family.constraints, sides):
        lower[i], upper[i] = -np.inf if at_least is None else at_least, np.inf if at_most is None else at_most
        for k, term in terms.items():
            matrix[i][len(laws) + k] = term

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("time_limit", float(seconds))
    # A decision needs one solution, not the best.
    highs.setOptionValue("mip_max_improving_sols", 1)
    width = len(laws) + count
    allowed = [alternative.pair not in frozen for alternative in family.alternatives]
    highs.addVars(width, np.zeros(width), np.array([1] * len(laws) + allowed, float))
    highs.changeColsCost(width, np.arange(width), np.array([-matrix[gain].get(j, 0.0) for j in range(width)]))
    highs.changeColsIntegrality(count, np.arange(len(laws), width), np.ones(count, np.uint8))
    columns = np.array([column for row in matrix for column in row])
    entries = np.array([entry for row in matrix for entry in row.values()])
    highs.addRows(
        len(matrix), lower, upper, len(entries), np.cumsum([0, *map(len, matrix[:-1])]), columns, entries
    )
    started = time.perf_counter()
    highs.run()
    elapsed = time.perf_counter() - started
    found, absent = ("no", "yes") if problem.question == "membership" else ("yes", "no")
    if highs.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible:
        return found, elapsed
    return absent if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible else "unknown", elapsed


if __name__ == "__main__":
    print(*textbook_answer(read_problem(sys.argv[1]), sys.argv[2]))
