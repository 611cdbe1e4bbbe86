# Joins sc_main/report/page and Chart.js into lib/gpuvp/report.html, which `gpuvp report` fills with figures.

set(GPUVP_CHART_JS /usr/share/javascript/chart.js/chart.min.js CACHE FILEPATH "Chart.js 3, to embed in reports")
set(GPUVP_CHART_JS_LICENSE /usr/share/doc/libjs-chart.js/copyright CACHE FILEPATH "Its licence, which goes with it")

block()
  set(page ${PROJECT_SOURCE_DIR}/sc_main/report/page)
  # A glob, so that the next build notices when the package has been installed.
  file(GLOB found CONFIGURE_DEPENDS ${GPUVP_CHART_JS} ${GPUVP_CHART_JS_LICENSE})
  if(EXISTS ${GPUVP_CHART_JS} AND EXISTS ${GPUVP_CHART_JS_LICENSE})
    file(GLOB script_files CONFIGURE_DEPENDS ${page}/*.js)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${found} ${script_files} ${page}/page.css)
    file(READ ${GPUVP_CHART_JS} chart_js)
    file(READ ${GPUVP_CHART_JS_LICENSE} chart_js_license)
    string(REPLACE "<" "&lt;" chart_js_license "${chart_js_license}")
    file(READ ${page}/page.css style)
    set(scripts "")
    foreach(script_file IN LISTS script_files)
      file(READ ${script_file} script)
      string(APPEND scripts "${script}\n")
    endforeach()
    configure_file(${page}/page.html ${GPUVP_LIB_DIR}/report.html @ONLY)
  else()
    file(REMOVE ${GPUVP_LIB_DIR}/report.html)
    message(WARNING "`gpuvp report` will not work without ${GPUVP_CHART_JS} and ${GPUVP_CHART_JS_LICENSE}. "
                    "Install Debian's libjs-chart.js, or set GPUVP_CHART_JS and GPUVP_CHART_JS_LICENSE.")
  endif()
endblock()
