"""A made-up graph of honest sites that cite each other, and link farms that a few of their pages were spammed with."""

import random
from dataclasses import dataclass, field

HONEST_SITES, FARMS, SEEDS = 40, 5, 5
SPAM_SHARE = 0.25  # of all pages
SPAMMED_SHARE = 0.02  # of honest pages, that link to a farm
CITING_SHARE = 0.2  # of honest pages, that link to another honest site


@dataclass
class Graph:
    """Pages are numbers. The honest ones come first, and a site's first page is its home."""

    sites: list[range] = field(default_factory=list)
    links: list[list[int]] = field(default_factory=list)
    honest: int = 0
    seeds: list[int] = field(default_factory=list)

    def add_site(self, size: int) -> range:
        self.sites.append(range(len(self.links), len(self.links) + size))
        self.links += [[] for _ in range(size)]
        return self.sites[-1]


def spammy_graph(pages: int, rng: random.Random) -> Graph:
    graph = Graph()
    weights = [1 / number**0.8 for number in range(1, HONEST_SITES + 1)]
    for weight in weights:
        _link_site(graph, graph.add_site(max(2, round(pages * (1 - SPAM_SHARE) * weight / sum(weights)))), rng)
    honest, graph.honest = list(graph.sites), len(graph.links)
    graph.seeds = [site[0] for site in rng.sample(honest, SEEDS)]
    # Each citation makes the next one of that page likelier.
    cited = [site[0] for site in honest]
    for page in rng.sample(range(graph.honest), round(graph.honest * CITING_SHARE)):
        target = rng.choice(cited) if rng.random() < 0.7 else rng.randrange(graph.honest)
        graph.links[page].append(target)
        cited.append(target)

    farms = [graph.add_site(max(2, (pages - graph.honest) // FARMS)) for _ in range(FARMS)]
    for farm in farms:
        for index, page in enumerate(farm):
            onward = farm[(index + 1) % len(farm)]
            graph.links[page] = [farm[0], onward, *rng.choices(farm, k=10), rng.choice(farms)[0]]
    for page in rng.sample(range(graph.honest), round(graph.honest * SPAMMED_SHARE)):
        graph.links[page].append(rng.choice(farms)[0])
    graph.links = [[to for to in dict.fromkeys(links) if to != page] for page, links in enumerate(graph.links)]
    return graph


def _link_site(graph: Graph, site: range, rng: random.Random) -> None:
    """A tree, with a menu on every page, and links in the text that favour what is linked to already."""
    menu, popular = list(site[:4]), [site[0]]
    for index, page in enumerate(site[1:], 1):
        parent = site[int(index * rng.random() ** 2)]
        graph.links[parent].append(page)
        graph.links[page].append(parent)
    for page in rng.sample(site, len(site)):
        in_text = [rng.choice(popular if rng.random() < 0.7 else site) for _ in range(rng.randint(0, 6))]
        popular += in_text
        rng.shuffle(graph.links[page])
        graph.links[page] = menu + graph.links[page] + in_text
