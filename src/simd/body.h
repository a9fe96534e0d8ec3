// Included inside the namespace of each instruction set.
#include "simd/pair_rows.h"
#include "simd/profiles.h"
#include "simd/solve_right.h"
#include "simd/streams.h"

template <class T>
constexpr Algebra<T> kAlgebra{pair_rows<T>, solve_right<T>, matrix_vector<T>};

constexpr Primitives kPrimitives{kName,    kAlgebra<float>, kAlgebra<double>, apply_profile,
                                 add_gram, pull_back,       recurrence_norms};
