"""Reads XLSX, ODS and XLS workbooks. A tab is one of their sheets: a `Sheet` is what any reader gives."""
