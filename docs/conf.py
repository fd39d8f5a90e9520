"""How `make docs` builds the manual and the API reference as a site."""

project = "lifeleft"
copyright = "the lifeleft authors"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "lifeleft"
default_role = "py:obj"
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_default_options = {"exclude-members": "set_fit_request"}  # which scikit-learn adds
autodoc_typehints = "signature"
napoleon_use_ivar = True
