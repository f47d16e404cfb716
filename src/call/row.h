/* The words of routines.def, and the loops over a row's lists. C and the assembler both use them. */
#pragma once

/* Each sort of argument: the routines that have it, how it is passed, its reader in shim/arguments.h, and its
 * type in a gs_call. */
// clang-format off
#define GS_ARGUMENT_OP(name)     ALL, OPTION,      op,       gs_op,        name
#define GS_ARGUMENT_UPLO(name)   ALL, OPTION,      part,     gs_part,      name
#define GS_ARGUMENT_SIDE(name)   ALL, OPTION,      side,     gs_side,      name
#define GS_ARGUMENT_DIAG(name)   ALL, OPTION,      diagonal, gs_diagonal,  name
#define GS_ARGUMENT_LETTER(name) ALL, OPTION,      letter,   char,         name /* any other, in upper case */
#define GS_ARGUMENT_INT(name)    ALL, INTEGER,     integer,  int64_t,      name
#define GS_ARGUMENT_SCALAR(name) ALL, SCALAR,      scalar,   gs_scalar,    name
#define GS_ARGUMENT_REAL(name)   ALL, REAL_SCALAR, real,     gs_scalar,    name /* real in any precision */
#define GS_ARGUMENT_IN(name)     ALL, ADDRESS,     input,    const void *, name /* or a scalar, read later */
#define GS_ARGUMENT_OUT(name)    ALL, ADDRESS,     output,   void *,       name /* may be read as well */
/* LAPACK's workspace that can be queried, its length, and info. They are in the call's gs_lapack too. */
#define GS_ARGUMENT_WORK(name)   ALL, ADDRESS,     work,     void *,       name
#define GS_ARGUMENT_LWORK(name)  ALL, INTEGER,     lwork,    int64_t,      name
#define GS_ARGUMENT_INFO(name)   ALL, ADDRESS,     info,     void *,       name
// clang-format on
#define GS_ARGUMENT_IF_REAL(argument) GS_ONLY_IN(REAL, GS_ARGUMENT_##argument)
#define GS_ARGUMENT_IF_COMPLEX(argument) GS_ONLY_IN(COMPLEX, GS_ARGUMENT_##argument)
#define GS_ARGUMENT_END NONE, , , ,

/* Keeps its arguments for an option, whose length Fortran passes too. */
#define GS_IF_OPTION_OPTION GS_UNPACK
#define GS_IF_OPTION_INTEGER GS_NOTHING
#define GS_IF_OPTION_SCALAR GS_NOTHING
#define GS_IF_OPTION_REAL_SCALAR GS_NOTHING
#define GS_IF_OPTION_ADDRESS GS_NOTHING

/* How CBLAS passes a scalar, and one that is real in a complex routine. */
#define GS_CBLAS_SCALAR_s float
#define GS_CBLAS_SCALAR_d double
#define GS_CBLAS_SCALAR_c const void *
#define GS_CBLAS_SCALAR_z const void *
#define GS_CBLAS_REAL_c float
#define GS_CBLAS_REAL_z double

#define GS_GATE(...) __VA_ARGS__
#define GS_NO_GATE 1

#define GS_UNPACK(...) __VA_ARGS__
#define GS_NOTHING(...)
#define GS_FIRST(...) GS_FIRST_(__VA_ARGS__, )
#define GS_FIRST_(first, ...) first
#define GS_REST(...) GS_REST_(__VA_ARGS__)
#define GS_REST_(first, ...) __VA_ARGS__
#define GS_ONLY_IN(routines, ...) routines, GS_REST(__VA_ARGS__)

/* F(precision, passing, reader, type, name) for each argument that the routine has in `precision`, which is
 * s, d, c, z, or `any` for those of all four. */
#define GS_FOR_ARGUMENTS(F, precision, arguments)                                                            \
    GS_PADDED(F, precision, GS_UNPACK arguments, END, END, END, END, END, END, END, END, END, END, END, END, \
              END, END, END, END, END, END, END, END, END, END, END, END, END, END)
#define GS_PADDED(...) GS_EACH(__VA_ARGS__)
// clang-format off
#define GS_EACH(F, p, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, \
                a21, a22, a23, a24, a25, end, ...) \
    GS_ONE(F, p, a1) GS_ONE(F, p, a2) GS_ONE(F, p, a3) GS_ONE(F, p, a4) GS_ONE(F, p, a5) \
    GS_ONE(F, p, a6) GS_ONE(F, p, a7) GS_ONE(F, p, a8) GS_ONE(F, p, a9) GS_ONE(F, p, a10) \
    GS_ONE(F, p, a11) GS_ONE(F, p, a12) GS_ONE(F, p, a13) GS_ONE(F, p, a14) GS_ONE(F, p, a15) \
    GS_ONE(F, p, a16) GS_ONE(F, p, a17) GS_ONE(F, p, a18) GS_ONE(F, p, a19) GS_ONE(F, p, a20) \
    GS_ONE(F, p, a21) GS_ONE(F, p, a22) GS_ONE(F, p, a23) GS_ONE(F, p, a24) GS_ONE(F, p, a25) \
    GS_LIST_IS_TOO_LONG_UNLESS_##end
// clang-format on
#define GS_LIST_IS_TOO_LONG_UNLESS_END
#define GS_ONE(F, p, argument) GS_ONE_(F, p, GS_ARGUMENT_##argument)
#define GS_ONE_(F, p, ...) GS_IF_IN(F, p, __VA_ARGS__)
#define GS_IF_IN(F, p, routines, ...) GS_CHOOSE(GS_IN_##routines, F, GS_HAS_##p(F))(p, __VA_ARGS__)
#define GS_CHOOSE(choice, ...) choice(__VA_ARGS__)
#define GS_IN_ALL(F, if_real, if_complex) F
#define GS_IN_REAL(F, if_real, if_complex) if_real
#define GS_IN_COMPLEX(F, if_real, if_complex) if_complex
#define GS_IN_NONE(F, if_real, if_complex) GS_NOTHING
#define GS_HAS_s(F) F, GS_NOTHING
#define GS_HAS_d(F) F, GS_NOTHING
#define GS_HAS_c(F) GS_NOTHING, F
#define GS_HAS_z(F) GS_NOTHING, F
#define GS_HAS_any(F) F, F

/* A row has at most 25 arguments, of which 4 may be options, whose hidden lengths follow. */
#define GS_MOST_ARGUMENTS 29

#define GS_NAMES_FORTRAN(...) FORTRAN, __VA_ARGS__
#define GS_NAMES_CBLAS(...) CBLAS, __VA_ARGS__
#define GS_NAMES_LAPACK(...) LAPACK, __VA_ARGS__
#define GS_NAMES_LINPACK(...) LINPACK, __VA_ARGS__
#define GS_NAMES_FORTRAN_BATCH(...) FORTRAN_BATCH, __VA_ARGS__
#define GS_NAMES_CBLAS_BATCH(...) CBLAS_BATCH, __VA_ARGS__
#define GS_NAMES_CBLAS_GROUPS(...) CBLAS_GROUPS, __VA_ARGS__

#define GS_IS_CBLAS_FORTRAN 0
#define GS_IS_CBLAS_CBLAS 1
#define GS_IS_CBLAS_LAPACK 0
#define GS_IS_CBLAS_LINPACK 0
#define GS_IS_CBLAS_FORTRAN_BATCH 0
#define GS_IS_CBLAS_CBLAS_BATCH 1
#define GS_IS_CBLAS_CBLAS_GROUPS 1

#define GS_PRECISION_s GS_S
#define GS_PRECISION_d GS_D
#define GS_PRECISION_c GS_C
#define GS_PRECISION_z GS_Z

/* F(interface, precision, symbol, row) for each of a row's names. */
#define GS_FOR_NAMES(F, row, precisions, names) GS_LISTS(F, row, precisions, GS_UNPACK names, 4, 3, 2, 1, )
#define GS_LISTS(...) GS_COUNTED(__VA_ARGS__)
#define GS_COUNTED(F, row, in, l1, l2, l3, l4, count, ...) GS_LISTS_##count(F, row, in, l1, l2, l3, l4)
#define GS_LISTS_1(F, row, in, l1, ...) GS_LIST(GS_IN_##in, F, row, GS_NAMES_##l1)
#define GS_LISTS_2(F, row, in, l1, ...) GS_LISTS_1(F, row, in, l1, ) GS_LISTS_1(F, row, in, __VA_ARGS__, )
#define GS_LISTS_3(F, row, in, l1, ...) GS_LISTS_1(F, row, in, l1, ) GS_LISTS_2(F, row, in, __VA_ARGS__)
#define GS_LISTS_4(F, row, in, l1, l2, ...) GS_LISTS_2(F, row, in, l1, l2) GS_LISTS_2(F, row, in, __VA_ARGS__)
#define GS_LIST(in, ...) in(__VA_ARGS__)
#define GS_IN_D(F, row, interface, in_d) F(interface, d, in_d, row)
#define GS_IN_CZ(F, row, interface, in_c, in_z) F(interface, c, in_c, row) F(interface, z, in_z, row)
#define GS_IN_SDCZ(F, row, interface, in_s, in_d, ...) \
    F(interface, s, in_s, row) F(interface, d, in_d, row) GS_IN_CZ(F, row, interface, __VA_ARGS__)
