"""The pages on which a shop's owner sets an import up, and later edits, downloads or deletes it.

A setup is an import that is being set up or edited. Its choices are the values of its form, by the controls' names.
"""
