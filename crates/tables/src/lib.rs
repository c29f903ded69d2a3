//! Reads tables as spreadsheets and people save them.
