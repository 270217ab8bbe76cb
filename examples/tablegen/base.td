// The few classes that the generated records use. A real dialect includes MLIR's OpBase.td instead.
#ifndef BASE_TD
#define BASE_TD

def ins;
def outs;

class Constraint;
class AnyOf<list<string> names> : Constraint { list<string> types = names; }
class Optional<Constraint inner> : Constraint { Constraint base = inner; }
class Variadic<Constraint inner> : Constraint { Constraint base = inner; }
class ArrayOf<Constraint inner> : Constraint { Constraint base = inner; }
class DefaultValued<Constraint inner, string text> : Constraint {
  Constraint base = inner;
  string defaultValue = text;
}

foreach kind = ["Any", "Bool", "Elements", "F32", "F64", "I64", "Region", "Str", "Type"] in
  def kind#Attr : Constraint;

class Op<string itsDomain, string itsName, int itsSince> {
  string domain = itsDomain;
  string opName = itsName;
  int since = itsSince;
  string summary = "";
  dag arguments = (ins);
  dag results = (outs);
}

#endif
