"""When a context ends and what the next one opens with: the strategies, one file each."""

import pkgutil

from vista_cli.agent.context.base import ContextStrategy
from vista_cli.config.parts import CONTEXTS
from vista_cli.config.plan import EpisodeSpec


def make_strategy(spec: EpisodeSpec) -> ContextStrategy:
    if spec.own.context:
        kind = spec.own.context.load_class(ContextStrategy, coroutine="before_call")
    else:
        kind = pkgutil.resolve_name(CONTEXTS[spec.config.agent.context])
    strategy: ContextStrategy = kind()
    return strategy
