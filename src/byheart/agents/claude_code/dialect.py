from byheart.agents.dialect import Dialect

DIALECT = Dialect()
