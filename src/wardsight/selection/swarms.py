"""Each swarm is a rule for moving a population of candidate subsets. Its coefficients stand in its equations.

A position has a coordinate from -1 to 1 for each feature, which is kept if that is above 0. A swarm is a generator:
it yields a whole population of positions, and is sent their fitness, of which lower is better. It is given its first
positions, their fitness, and the number of populations that it will be asked for.
"""

from collections.abc import Callable, Generator
from math import gamma, pi, sin

import numpy as np

from wardsight.core.arrays import Floats, Ints

Moves = Generator[Floats, Floats]
Swarm = Callable[[Floats, Floats, int, np.random.Generator], Moves]

CHANGED = 0.1
"""A local search changes this share of coordinates. The original rules change one, too few among a thousand."""


def grey_wolf(wolves: Floats, fitness: Floats, rounds: int, rng: np.random.Generator) -> Moves:
    """Each wolf goes to the mean of its steps towards the three best so far (Mirjalili et al., 2014)."""
    leaders, best = _fittest(wolves, fitness, 3)
    for turn in range(rounds):
        reach = 2 * (1 - turn / rounds)
        shape = (len(leaders), *wolves.shape)
        distance = np.abs(2 * rng.random(shape) * leaders[:, None] - wolves)
        wolves = _clipped((leaders[:, None] - reach * rng.uniform(-1, 1, shape) * distance).mean(0))
        leaders, best = _fittest(np.vstack([leaders, wolves]), np.concatenate([best, (yield wolves)]), 3)


def bee_colony(sources: Floats, fitness: Floats, rounds: int, rng: np.random.Generator) -> Moves:
    """Employed bees try each source, onlookers the richer ones, and a scout replaces a spent one (Karaboga, 2005).

    To gain from few rounds, onlookers strongly favour the richest, and bees take longer steps on fewer coordinates.
    """

    def richness_of(fitness: Floats) -> Floats:
        return 1 / (1 + len(fitness) * (fitness - fitness.min()) / (np.ptp(fitness) + 1e-12))

    return _colony(sources, fitness, rounds, rng, richness_of, step=1.5, changed=3 * CHANGED)


def plain_bee_colony(sources: Floats, fitness: Floats, rounds: int, rng: np.random.Generator) -> Moves:
    """This is HybridHR-Net's colony: steps from -1 to 1, and a roulette wheel in proportion to each source's worth."""
    return _colony(sources, fitness, rounds, rng, lambda fitness: 1 / (1 + fitness), step=1, changed=1)


def _colony(
    sources: Floats,
    fitness: Floats,
    rounds: int,
    rng: np.random.Generator,
    richness_of: Callable[[Floats], Floats],
    step: float,
    changed: float,
) -> Moves:
    """Move a share `changed` of a source's coordinates, by up to `step` times their distance from another source's."""
    count = len(sources)
    failures = np.zeros(count, int)
    for turn in range(rounds):
        richness = richness_of(fitness)
        visited = rng.choice(count, count, p=richness / richness.sum()) if turn % 2 else np.arange(count)
        partners = sources[(visited + rng.integers(1, count, count)) % count]
        steps = rng.uniform(-step, step, sources.shape) * (sources[visited] - partners)
        tried = _clipped(sources[visited] + steps * _random_mask(sources, rng, changed))
        spent = int(failures.argmax())
        if scouting := not turn % 2 and failures[spent] > count and spent != fitness.argmin():
            tried[spent] = rng.uniform(-1, 1, sources.shape[1])
        found = yield tried
        if scouting:
            fitness[spent] = np.inf
        improved = _accept(sources, fitness, visited, tried, found)
        failures = np.where(improved, 0, failures + np.bincount(visited, minlength=count))


def particle_swarm(particles: Floats, fitness: Floats, rounds: int, rng: np.random.Generator) -> Moves:
    """Each particle is drawn to its own best position and to the swarm's (Kennedy and Eberhart, 1995)."""
    own = particles.copy()
    velocity = rng.uniform(-0.5, 0.5, particles.shape)
    for _ in range(rounds):
        pulls = 1.496 * rng.random((2, *particles.shape))
        velocity = 0.73 * velocity + pulls[0] * (own - particles) + pulls[1] * (own[fitness.argmin()] - particles)
        particles = _clipped(particles + velocity)
        _accept(own, fitness, np.arange(len(own)), particles, (yield particles))


def bat(bats: Floats, fitness: Floats, rounds: int, rng: np.random.Generator) -> Moves:
    """Bats fly towards the best position or walk around it, and grow quieter as they find better (Yang, 2010)."""
    count = len(bats)
    velocity = np.zeros_like(bats)
    loudness = np.ones(count)
    for turn in range(rounds):
        best = bats[fitness.argmin()]
        pulse_rate = 0.5 * (1 - np.exp(-0.9 * turn))
        velocity = velocity / 2 + (best - bats) * rng.random(bats.shape)
        walks = best + rng.uniform(-2, 2, bats.shape) * loudness.mean() * _random_mask(bats, rng)
        tried = _clipped(np.where(rng.random((count, 1)) > pulse_rate, walks, bats + velocity))
        found = yield tried
        heard = (rng.random(count) < loudness) | (found < fitness.min())
        loudness *= np.where(_accept(bats, fitness, np.arange(count), tried, np.where(heard, found, np.inf)), 0.95, 1)


def bees(sites: Floats, fitness: Floats, rounds: int, rng: np.random.Generator) -> Moves:
    """Foragers search shrinking patches around the best sites, most of them at the very best (Pham et al., 2006)."""
    count = len(sites)
    scouts = max(len(sites) // 5, 1)
    for turn in range(rounds):
        sites, fitness = _fittest(sites, fitness, count)
        ranks = (np.linspace(0, 1, count - scouts, endpoint=False) ** 2 * max(count // 4, 1)).astype(int)
        patch = rng.uniform(-2, 2, sites.shape) * (1 - turn / rounds / 2) * _random_mask(sites, rng)
        tried = _clipped(np.vstack([sites[ranks] + patch[scouts:], rng.uniform(-1, 1, (scouts, sites.shape[1]))]))
        _accept(sites, fitness, np.concatenate([ranks, np.arange(count - scouts, count)]), tried, (yield tried))


def cuckoo(nests: Floats, fitness: Floats, rounds: int, rng: np.random.Generator) -> Moves:
    """Eggs laid after Lévy flights take worse nests, and the worst nests are built anew (Yang and Deb, 2009)."""
    count, power = len(nests), 1.5
    spread = (gamma(1 + power) * sin(pi * power / 2) / gamma((1 + power) / 2) / power / 2 ** ((power - 1) / 2)) ** (
        1 / power
    )
    for _ in range(rounds):
        nests, fitness = _fittest(nests, fitness, count)
        flights = rng.normal(0, spread, nests.shape) / np.abs(rng.normal(size=nests.shape)) ** (1 / power)
        eggs = nests + 0.25 * flights
        abandoned = np.arange(count) >= 0.75 * count
        rebuilt = nests[0] + rng.random((count, 1)) * (rng.permutation(nests) - rng.permutation(nests))
        tried = _clipped(np.where(abandoned[:, None], rebuilt, eggs))
        _accept(nests, fitness, np.where(abandoned, np.arange(count), rng.permutation(count)), tried, (yield tried))


def moth_flame(moths: Floats, fitness: Floats, rounds: int, rng: np.random.Generator) -> Moves:
    """Moths spiral around the best positions so far, of which ever fewer count (Mirjalili, 2015)."""
    count = len(moths)
    flames, best = _fittest(moths, fitness, count)
    for turn in range(rounds):
        burning = round(count - (turn + 1) * (count - 1) / rounds)
        own = flames[np.minimum(np.arange(count), burning - 1)]
        along = rng.uniform(-1 - turn / rounds, 1, moths.shape)
        moths = _clipped(np.abs(own - moths) * np.exp(along) * np.cos(2 * pi * along) + own)
        flames, best = _fittest(np.vstack([flames, moths]), np.concatenate([best, (yield moths)]), count)


def random_search(positions: Floats, fitness: Floats, rounds: int, rng: np.random.Generator) -> Moves:
    """Every population is drawn afresh. This is the baseline that a swarm has to beat."""
    for _ in range(rounds):
        yield rng.uniform(-1, 1, positions.shape)


def _clipped(positions: Floats) -> Floats:
    return np.clip(positions, -1, 1)


def _random_mask(positions: Floats, rng: np.random.Generator, share: float = CHANGED) -> Floats:
    return (rng.random(positions.shape) < max(share, 1 / positions.shape[1])).astype(float)


def _fittest(positions: Floats, fitness: Floats, count: int) -> tuple[Floats, Floats]:
    order = np.argsort(fitness, kind="stable")[:count]
    return positions[order], fitness[order]


def _accept(positions: Floats, fitness: Floats, places: Ints, tried: Floats, found: Floats) -> Floats:
    """Put each tried position in its place if it is fitter than what is there. Return 1 where a place improved."""
    before = fitness.copy()
    for place, position, value in zip(places, tried, found, strict=True):
        if value < fitness[place]:
            positions[place], fitness[place] = position, value
    return (fitness < before).astype(float)
