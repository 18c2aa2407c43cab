"""The frame around the views: top bar, rail, menus, drops and notices."""
