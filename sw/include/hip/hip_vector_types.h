// In HIP the short vectors have arithmetic, element by element, with each other and with numbers.
#pragma once

#include "../vector_functions.h"

#ifdef __cplusplus
extern "C++" {

// These are templates, so that a program's own operators take precedence.
template <class T>
struct __gpuvp_vector {};

#define GPUVP_VECTOR_TRAITS(type, element, count) \
  template <>                                     \
  struct __gpuvp_vector<type> {                   \
    typedef element Element;                      \
    enum { COUNT = (count) };                     \
  };
#define GPUVP_VECTORS_TRAITS(name, element) \
  GPUVP_VECTOR_TRAITS(name##1, element, 1)  \
  GPUVP_VECTOR_TRAITS(name##2, element, 2)  \
  GPUVP_VECTOR_TRAITS(name##3, element, 3)  \
  GPUVP_VECTOR_TRAITS(name##4, element, 4)
GPUVP_VECTOR_ELEMENTS(GPUVP_VECTORS_TRAITS)
#undef GPUVP_VECTORS_TRAITS
#undef GPUVP_VECTOR_TRAITS

#define GPUVP_VECTOR_FUNCTION                                             \
  template <class T, class Element = typename __gpuvp_vector<T>::Element> \
  __host__ __device__
#define GPUVP_VECTOR_OPERATOR(sign, assignment)                                                           \
  GPUVP_VECTOR_FUNCTION T &operator assignment(T & left, const T & right) {                               \
    for (int i = 0; i < __gpuvp_vector<T>::COUNT; i++) (&left.x)[i] assignment(&right.x)[i];              \
    return left;                                                                                          \
  }                                                                                                       \
  GPUVP_VECTOR_FUNCTION T &operator assignment(T & left, typename __gpuvp_vector<T>::Element right) {     \
    for (int i = 0; i < __gpuvp_vector<T>::COUNT; i++) (&left.x)[i] assignment right;                     \
    return left;                                                                                          \
  }                                                                                                       \
  GPUVP_VECTOR_FUNCTION T operator sign(T left, const T &right) { return left assignment right; }         \
  GPUVP_VECTOR_FUNCTION T operator sign(T left, typename __gpuvp_vector<T>::Element right) {              \
    return left assignment right;                                                                         \
  }                                                                                                       \
  GPUVP_VECTOR_FUNCTION T operator sign(typename __gpuvp_vector<T>::Element left, T right) {              \
    for (int i = 0; i < __gpuvp_vector<T>::COUNT; i++) (&right.x)[i] = (Element)(left sign(&right.x)[i]); \
    return right;                                                                                         \
  }
GPUVP_VECTOR_OPERATOR(+, +=)
GPUVP_VECTOR_OPERATOR(-, -=)
GPUVP_VECTOR_OPERATOR(*, *=)
GPUVP_VECTOR_OPERATOR(/, /=)
#undef GPUVP_VECTOR_OPERATOR

GPUVP_VECTOR_FUNCTION T operator-(T vector) { return vector *= (Element)-1; }

GPUVP_VECTOR_FUNCTION bool operator==(const T &left, const T &right) {
  bool equal = true;
  for (int i = 0; i < __gpuvp_vector<T>::COUNT; i++) equal = equal && (&left.x)[i] == (&right.x)[i];
  return equal;
}

GPUVP_VECTOR_FUNCTION bool operator!=(const T &left, const T &right) { return !(left == right); }
#undef GPUVP_VECTOR_FUNCTION
}
#endif
