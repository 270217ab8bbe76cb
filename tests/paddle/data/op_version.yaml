- op : elementwise_blend
  version :
    - checkpoint : Add a bias
      action :
        - add_attr : bias
          comment : Added to
                    the result.
          default : "0.0"
    - checkpoint : Tidy up.
      action :
        - delete_input : Old
          comment : Unused.
        - fix_bug : fix_bug
          comment : Empty layers crashed.

- op : total
  version :
    - checkpoint : Add an output.
      action :
        - add_output : out
