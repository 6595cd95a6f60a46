# Linked into the library and into each back-end module.
add_library(hexact_report STATIC report.c)
target_link_libraries(hexact_report PUBLIC hexact_host)

target_link_libraries(hexact PRIVATE hexact_report)
target_sources(hexact PRIVATE
  backends.c basis.c basis_apply.c basis_dense.c call.c common.c compare.c context.c convection.c coo.c csr.c
  csr_plan.c device.c digest.c indices.c lists.c node_map.c object.c operator.c operator_own.c operator_space.c
  operator_ranks.c operator_sum.c restriction.c restriction_apply.c restriction_global.c schedule.c space.c space_geometry.c
  space_queries.c steps.c sum.c tables.c vector.c vector_arguments.c verify.c warnings.c
  compose/apply.c compose/basis.c compose/convection.c compose/diagonal.c compose/matrices.c compose/steps.c
  form/apply.c form/diagonal.c form/form.c form/matrices.c
  ranks/collectives.c ranks/csr.c ranks/exchange.c ranks/joints.c ranks/rendezvous.c ranks/sharing.c)
hexact_add_typed(hexact hexact_verify SOURCES verify_kernels.c)
target_compile_definitions(hexact PRIVATE HX_INSTALLED_MODULE_DIR="${CMAKE_INSTALL_FULL_LIBDIR}")
