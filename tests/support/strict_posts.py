"""Makes a plan or rule fail if it touches a part of a post that is not loaded, where it would otherwise see nothing."""

from shopsync.writer.posts import SitePost


class UndeclaredError(AssertionError):
    pass


def _has_key(footprint, key):
    return key is None or footprint.has_key(key)  # WordPress allows a row with no key


def _has_taxonomy(footprint, taxonomy):
    return footprint.taxonomies is None or taxonomy in footprint.taxonomies


def _checked(name):
    method = getattr(dict, name)

    def checked(self, key, *others):
        self.check(key)
        return method(self, key, *others)

    return checked


class _StrictDict(dict):
    def __init__(self, values, post, is_loaded):
        super().__init__(values)
        self._post, self._is_loaded = post, is_loaded

    def check(self, key):
        if not dict.__contains__(self, key) and not self._is_loaded(self._post, key):
            raise UndeclaredError(f"{key} of post {self._post.id} is not loaded: declare it, or widen the post")

    def __ior__(self, other):
        self.update(other)
        return self

    def update(self, other):
        for key, value in dict(other).items():
            self[key] = value

    get, pop, setdefault = map(_checked, ("get", "pop", "setdefault"))
    __getitem__, __setitem__, __contains__ = map(_checked, ("__getitem__", "__setitem__", "__contains__"))


_PARTS = {
    "meta": lambda post, key: _has_key(post.footprint, key),
    "lists": lambda post, key: _has_key(post.footprint, key),
    "terms": lambda post, taxonomy: _has_taxonomy(post.footprint, taxonomy),
    "columns": lambda post, _: not post.is_narrow,
}
_WATCHED = _PARTS | {f"stored_{name}": is_loaded for name, is_loaded in _PARTS.items()}


def _set_attribute(post, name, value):
    if name in _WATCHED and type(value) is dict and post.footprint.keys:
        value = _StrictDict(value, post, _WATCHED[name])
    object.__setattr__(post, name, value)


def make_posts_strict():
    SitePost.__setattr__ = _set_attribute
