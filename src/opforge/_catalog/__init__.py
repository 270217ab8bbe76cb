"""Working with a catalog: dtypes, wording, calling conventions, selection and the JSON form."""
