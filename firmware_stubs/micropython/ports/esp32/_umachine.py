"""`umachine`, whose `import *` gives the names that `machine`'s does not."""

import machine as _machine

globals().update({name: value for name, value in _machine.__dict__.items() if name[0] != "_"})
