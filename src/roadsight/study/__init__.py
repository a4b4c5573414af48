"""A pairwise study: its folder, its database and the web app that raters use."""
