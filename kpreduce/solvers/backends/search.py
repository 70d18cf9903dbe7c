"""The member search by an outside solver, which alone finds the members or says that there is none.

The solver gets a programme that is rounded outwards, so that every witness is a solution. Each solution is tested
exactly. One that fails becomes a cut, and a row that keeps admitting such solutions is written with more digits.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NoReturn

from flint import fmpq

from kpreduce.encoding.counts import with_counts
from kpreduce.encoding.digits import in_digits
from kpreduce.encoding.encode import Encoded, GainModel, encode, gain_model, working_depth
from kpreduce.encoding.options import Inequality
from kpreduce.encoding.programme import Programme, Row, largest
from kpreduce.encoding.query import Candidates
from kpreduce.encoding.rounding import RoundedRow, Rounding, budget_row, exact_ranking, shortened
from kpreduce.errors import LimitReached, Stop
from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.mdp.model import expectation
from kpreduce.solvers.backends.reply import OutsideSolver
from kpreduce.solvers.goal import Attempt, Goal, Member
from kpreduce.solvers.member_search import MemberSearch

# Short rows are safer for a solver than carries are, so a few false solutions are cut off one by one first.
_MISSES_BEFORE_REFINING = 3
# The rows of the occupation model have continuous variables, so they cannot be split into digits.
_OCCUPATION_BITS = 16
_MOST_OCCUPATION_BITS = 22


class BackendSearch(MemberSearch):
    def __init__(self, candidates: Candidates, solver: OutsideSolver) -> None:
        super().__init__(candidates)
        self.name = solver.name
        self._solver = solver
        # These do not depend on the measure, so they serve every later search too.
        self._gain_models: dict[int, GainModel] = {}
        self._gain_misses = 0
        self._lasting_cuts: list[Inequality] = []

    def pursue(self, goal: Goal) -> None:
        budget_misses = 0
        budget_cuts: list[Inequality] = []
        while not goal.reached:
            cuts = [*self._lasting_cuts, *budget_cuts]
            encoded = encode(self._gain_model(), self._budget(goal, self._bits(budget_misses)), cuts)
            goal.deadline.check()
            choice = self._ask(self._steered(encoded, goal), goal)
            if choice is None:
                return
            if not all(cut.holds(choice) for cut in cuts):
                self._fail("gave a solution that the programme forbids")
            outcome = goal.attempt(choice)
            if outcome is Attempt.FALLS_SHORT:
                assert goal.runner_up is not None
                self._lasting_cuts.append(_potential_cut(goal, goal.runner_up))
                self._gain_misses += 1
            elif outcome is Attempt.BREAKS_CONSTRAINT:
                self._lasting_cuts.append(_not_all(choice))
            elif not goal.reached:
                # A member that was accepted has become the new α, which it does not beat.
                budget_cuts.append(_cover_cut(goal, choice))
                budget_misses += outcome is Attempt.TOO_INFORMATIVE

    def _bits(self, misses: int) -> int:
        return self._solver.row_bits * (1 + misses // _MISSES_BEFORE_REFINING)

    def _gain_model(self) -> GainModel:
        if self.candidates.layout.cycle is not None:
            bits = self._bits(self._gain_misses)
        else:
            bits = _OCCUPATION_BITS if self._gain_misses < _MISSES_BEFORE_REFINING else _MOST_OCCUPATION_BITS
        if bits not in self._gain_models:
            self._gain_models[bits] = gain_model(self.candidates, Rounding.OUTWARD, bits)
        return self._gain_models[bits]

    def _budget(self, goal: Goal, bits: int) -> Inequality:
        # No rounding tells the best member from others of equal information, but an exact ranking does.
        if goal.best is not None and (ranking := exact_ranking(goal.costs)) is not None:
            rank = fmpq(sum(ranking.get(option, 0) for option in goal.best.taken))
            row = RoundedRow(ONE, ranking, (ZERO, ZERO), (rank, rank))
        else:
            depth = working_depth(bits, [goal.alpha.constant])
            row = budget_row(goal.options, goal.costs, goal.alpha, depth, moving=goal.minimise)
        return shortened(row, Rounding.OUTWARD, bits).inequality

    def _steered(self, encoded: Encoded, goal: Goal) -> Programme:
        """The programme in the solver's digits, with an objective that leads it towards a witness."""
        solver = self._solver
        if self.candidates.layout.cycle is not None:
            encoded = with_counts(encoded)
        if goal.minimise:
            objective = encoded.budget.terms
        else:
            objective = {position: -surplus for position, surplus in encoded.gain.terms.items()}
        shift = max(0, largest(objective.values()).bit_length() - solver.row_bits)
        programme = replace(encoded.programme, objective={j: c >> shift for j, c in objective.items()})

        def too_long(row: Row) -> bool:
            # Terms are differences of two coefficients, which can take one more bit.
            longest = 2 << solver.row_bits
            return largest(row.terms.values()) > longest or abs(row.limit) > longest * len(
                programme.variables
            )

        return in_digits(programme, 2**solver.digit_bits, too_long)

    def _ask(self, programme: Programme, goal: Goal) -> list[int] | None:
        """The option that the solver's solution takes at each pair that has a choice; None if it finds none."""
        self.solver_status = "gave up"
        goal.deadline.check()
        reply = self._solver.run(programme, goal.minimise, goal.deadline)
        if reply.infeasible:
            self.solver_status = "infeasible"
            return None
        if reply.ones is None:
            goal.deadline.check()
            if reply.failure is None:
                raise LimitReached(Stop.TIME)
            self._fail(reply.failure)
        self.solver_status = "found"
        options = goal.options
        alternatives = len(options.family.alternatives)
        taken = [options.first_alternative + position for position in reply.ones if position < alternatives]
        law_of = {options.pair_of[option]: option for option in taken}
        if len(law_of) < len(taken) or not options.divergences.keys() >= set(taken):
            self._fail("gave a solution that is no member")
        return [law_of.get(pair, pair) for pair in options.domains]

    def _fail(self, what: str) -> NoReturn:
        self.solver_status = "failed"
        raise LimitReached(Stop.SOLVER_FAILURE, f"{self.name} {what}")


def _not_all(options: Collection[int]) -> Inequality:
    return Inequality(dict.fromkeys(options, 1), len(options) - 1)


def _cover_cut(goal: Goal, choice: list[int]) -> Inequality:
    """No cost is negative, so no witness takes all the costly options of a choice that is over the budget."""
    return _not_all([option for option in choice if option in goal.costs])


def _potential_cut(goal: Goal, failed: Member) -> Inequality:
    """Gain − β is an average of advantages under the failed member's potential, so one must be positive."""
    options = goal.options.original
    potential = failed.play.potential

    def advantage(option: int) -> fmpq:
        ahead = options.means[option] + expectation(options.rows[option], potential)
        return ahead - potential[options.state_of[option]] - goal.beta

    promising = [option for domain in options.domains.values() for option in domain if advantage(option) > 0]
    return Inequality(dict.fromkeys(promising, -1), -1)
